package dev.thaw.storage.replay.tabletopic;

import static java.util.stream.Collectors.toMap;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.ArchiveContentsReader;
import dev.thaw.storage.replay.load.ContentsReader;
import dev.thaw.storage.replay.load.RecordShape;
import dev.thaw.storage.replay.load.ReplayFidelity;
import dev.thaw.storage.replay.load.TopicContents;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.replay.settings.AsOf;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.TableOffsets;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;

/** A table topic's records. It serves only what the ledger says, so all replicas agree. */
public final class TableTopicReader implements ContentsReader {
  private static final int MAX_ROUNDS = 20;

  private final TableTopicContract terms;
  private final boolean mayWrite;
  private final LedgerTable ledger;
  private final RecordShapeHistory shapes;
  private final LedgerUpdater advancing;

  /** Unless {@code mayWrite}, it says what would be served, and leaves the ledger as it is. */
  public TableTopicReader(
      String topic,
      ReadSettings read,
      TableTopicSettings settings,
      PayloadEncoders encoders,
      Executor surveyors,
      boolean mayWrite) {
    this.terms = new TableTopicContract(topic, read, settings);
    this.mayWrite = mayWrite;
    this.ledger = new LedgerTable(settings.ledgers(), topic, InstantSource.system());
    this.shapes = new RecordShapeHistory(terms, encoders);
    this.advancing = new LedgerUpdater(surveyors);
  }

  @Override
  public TopicContents read(Catalog catalog, Table table) {
    Optional<LedgerEntry> stored = ledger.read(catalog);
    for (int round = 0; round < MAX_ROUNDS; round++) {
      // After the ledger, so that the table is at least as new as what another replica wrote there.
      table.refresh();
      Optional<AsOf> asOf = terms.settings().asOf();
      Snapshot target = asOf.map(pin -> pin.snapshot(table)).orElse(table.currentSnapshot());
      Schema schema = asOf.map(pin -> pin.schema(table)).orElse(table.schema());
      LedgerEntry entry =
          stored.orElseGet(() -> LedgerEntry.first(terms.settle(table, schema, target)));
      terms.check(entry.terms(), table, ledger.id());
      RecordShapeHistory.Made shape = shapes.latest(table, schema, entry);
      LedgerUpdater.Result next =
          target == null
              ? new LedgerUpdater.Result(entry, new TableOffsets(Map.of(), 0, 0))
              : advancing.to(table, schema, target, entry, shape);
      TopicContents contents = contents(table, next, shape);
      if (!mayWrite || stored.equals(Optional.of(next.entry()))) {
        return contents;
      }
      ledger.propose(catalog, next.entry());
      stored = ledger.read(catalog);
      if (stored.equals(Optional.of(next.entry()))) {
        return contents;
      }
    }
    throw new IllegalStateException(
        "other replicas keep changing the ledger %s. Do all have the same `as-of`?"
            .formatted(ledger.id()));
  }

  private TopicContents contents(
      Table table, LedgerUpdater.Result state, RecordShapeHistory.Made shape) {
    return state.entry().terms().partitions() == 0
        ? original(table, state, shape)
        : dealt(table, state, shape);
  }

  private TopicContents original(
      Table table, LedgerUpdater.Result state, RecordShapeHistory.Made shape) {
    LedgerEntry entry = state.entry();
    int partitions = terms.settings().partitions().orElse(Math.max(1, entry.ends().size()));
    if (partitions < entry.ends().size()) {
      throw new UnusableTableException(
          "table %s has %d partitions, and its records keep theirs. Raise or remove `partitions`"
              .formatted(table.name(), entry.ends().size()));
    }
    RecordShape records = shape.records();
    TableFiles files =
        !records.isRebuilt()
            ? ArchiveContentsReader.files(table, records)
            : new TableFiles(
                table.uuid(),
                records.layout(),
                true,
                table.io(),
                rows(table, state, Optional.empty()));
    return new TopicContents(
        Optional.empty(),
        false,
        coverage(
            partitions,
            partition ->
                state.surveyed().range(partition).map(Range::from).orElse(entry.end(partition)),
            entry::end),
        state.surveyed()::of,
        files,
        profile(state, shape));
  }

  private TopicContents dealt(
      Table table, LedgerUpdater.Result state, RecordShapeHistory.Made shape) {
    LedgerEntry entry = state.entry();
    TableLayout layout = shape.records().layout();
    RowPartitioner dealing =
        new RowPartitioner(
            entry.terms().partitions(),
            layout.key() != TableLayout.ABSENT || layout.typedKey().isPresent());
    long first = state.surveyed().range(0).map(Range::from).orElse(entry.end(0));
    List<PartitionFile> parts =
        state.surveyed().of(0).stream()
            .map(
                part ->
                    layout.timestamp() == TableLayout.ABSENT ? withCommitTime(entry, part) : part)
            .toList();
    return new TopicContents(
        Optional.empty(),
        false,
        coverage(
            dealing.partitions(),
            partition -> dealing.offsetFrom(first, partition),
            partition -> dealing.offsetFrom(entry.end(0), partition)),
        partition ->
            parts.stream().flatMap(part -> dealing.share(part, partition).stream()).toList(),
        new TableFiles(
            table.uuid(), layout, false, table.io(), rows(table, state, Optional.of(dealing))),
        profile(state, shape));
  }

  private LedgerRecordSource rows(
      Table table, LedgerUpdater.Result state, Optional<RowPartitioner> dealing) {
    return new LedgerRecordSource(
        table, terms.topic(), state, shapes.of(table, state.entry()), dealing);
  }

  private ReplayFidelity profile(LedgerUpdater.Result state, RecordShapeHistory.Made shape) {
    ReplayFidelity plain = ReplayFidelity.of(shape.found(), shape.records(), state.surveyed());
    String offsets =
        "offsets come from %s, as its ledger %s has them"
            .formatted(state.entry().terms().offsets(), ledger.id());
    return new ReplayFidelity(
        plain.layout(),
        plain.exact(),
        plain.losses(),
        Stream.concat(Stream.of(offsets), plain.notes().stream()).toList(),
        plain.unplaced(),
        plain.filesSurveyed());
  }

  private static PartitionFile withCommitTime(LedgerEntry entry, PartitionFile part) {
    long latest =
        entry
            .segments()
            .subList(
                entry.segmentOf(0, part.offsets().min()),
                entry.segmentOf(0, part.offsets().max()) + 1)
            .stream()
            .mapToLong(LedgerEntry.Segment::time)
            .max()
            .orElseThrow();
    return new PartitionFile(part.file(), part.offsets(), latest, part.sortedRows());
  }

  private static Map<Integer, OffsetCoverage> coverage(
      int partitions, IntToLongFunction start, IntToLongFunction end) {
    return IntStream.range(0, partitions)
        .boxed()
        .collect(
            toMap(
                partition -> partition,
                partition ->
                    OffsetCoverage.of(
                        new Range(start.applyAsLong(partition), end.applyAsLong(partition)))));
  }
}
