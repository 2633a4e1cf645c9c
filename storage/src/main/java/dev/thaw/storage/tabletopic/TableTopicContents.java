package dev.thaw.storage.tabletopic;

import static java.util.stream.Collectors.toMap;

import dev.thaw.codec.rebuild.Encoders;
import dev.thaw.storage.contents.ArchiveContents;
import dev.thaw.storage.contents.Contents;
import dev.thaw.storage.contents.ContentsReader;
import dev.thaw.storage.contents.Profile;
import dev.thaw.storage.contents.ReadSettings;
import dev.thaw.storage.index.FilePart;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.layout.Layout;
import dev.thaw.storage.layout.UnusableTableException;
import dev.thaw.storage.ledger.Entry;
import dev.thaw.storage.ledger.Ledger;
import dev.thaw.storage.progress.Coverage;
import dev.thaw.storage.rebuild.RecordShape;
import dev.thaw.storage.runs.TableFiles;
import dev.thaw.storage.survey.Surveyed;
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
public final class TableTopicContents implements ContentsReader {
  private static final int MAX_ROUNDS = 20;

  private final Terms terms;
  private final boolean mayWrite;
  private final Ledger ledger;
  private final Shapes shapes;
  private final Advancing advancing;

  /** Unless {@code mayWrite}, it says what would be served, and leaves the ledger as it is. */
  public TableTopicContents(
      String topic,
      ReadSettings read,
      TableTopicSettings settings,
      Encoders encoders,
      Executor surveyors,
      boolean mayWrite) {
    this.terms = new Terms(topic, read, settings);
    this.mayWrite = mayWrite;
    this.ledger = new Ledger(settings.ledgers(), topic, InstantSource.system());
    this.shapes = new Shapes(terms, encoders);
    this.advancing = new Advancing(surveyors);
  }

  @Override
  public Contents read(Catalog catalog, Table table) {
    Optional<Entry> stored = ledger.read(catalog);
    for (int round = 0; round < MAX_ROUNDS; round++) {
      // After the ledger, so that the table is at least as new as what another replica wrote there.
      table.refresh();
      Optional<AsOf> asOf = terms.settings().asOf();
      Snapshot target = asOf.map(pin -> pin.snapshot(table)).orElse(table.currentSnapshot());
      Schema schema = asOf.map(pin -> pin.schema(table)).orElse(table.schema());
      Entry entry = stored.orElseGet(() -> Entry.first(terms.settle(table, schema, target)));
      terms.check(entry.terms(), table, ledger.id());
      Shapes.Made shape = shapes.latest(table, schema, entry);
      Advancing.Result next =
          target == null
              ? new Advancing.Result(entry, new Surveyed(Map.of(), 0, 0))
              : advancing.to(table, schema, target, entry, shape);
      Contents contents = contents(table, next, shape);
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

  private Contents contents(Table table, Advancing.Result state, Shapes.Made shape) {
    return state.entry().terms().partitions() == 0
        ? original(table, state, shape)
        : dealt(table, state, shape);
  }

  private Contents original(Table table, Advancing.Result state, Shapes.Made shape) {
    Entry entry = state.entry();
    int partitions = terms.settings().partitions().orElse(Math.max(1, entry.ends().size()));
    if (partitions < entry.ends().size()) {
      throw new UnusableTableException(
          "table %s has %d partitions, and its records keep theirs. Raise or remove `partitions`"
              .formatted(table.name(), entry.ends().size()));
    }
    RecordShape records = shape.records();
    TableFiles files =
        records.key().isEmpty() && records.value().isEmpty()
            ? ArchiveContents.files(table, records)
            : new TableFiles(
                table.uuid(),
                records.layout(),
                true,
                table.io(),
                rows(table, state, Optional.empty()));
    return new Contents(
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

  private Contents dealt(Table table, Advancing.Result state, Shapes.Made shape) {
    Entry entry = state.entry();
    Layout layout = shape.records().layout();
    Dealing dealing =
        new Dealing(
            entry.terms().partitions(),
            layout.key() != Layout.ABSENT || layout.typedKey().isPresent());
    long first = state.surveyed().range(0).map(Range::from).orElse(entry.end(0));
    List<FilePart> parts =
        state.surveyed().of(0).stream()
            .map(part -> layout.timestamp() == Layout.ABSENT ? withCommitTime(entry, part) : part)
            .toList();
    return new Contents(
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

  private LedgerRows rows(Table table, Advancing.Result state, Optional<Dealing> dealing) {
    return new LedgerRows(table, terms.topic(), state, shapes.of(table, state.entry()), dealing);
  }

  private Profile profile(Advancing.Result state, Shapes.Made shape) {
    Profile plain = Profile.of(shape.found(), shape.records(), state.surveyed());
    String offsets =
        "offsets come from %s, as its ledger %s has them"
            .formatted(state.entry().terms().offsets(), ledger.id());
    return new Profile(
        plain.layout(),
        plain.exact(),
        plain.losses(),
        Stream.concat(Stream.of(offsets), plain.notes().stream()).toList(),
        plain.unplaced(),
        plain.filesSurveyed());
  }

  private static FilePart withCommitTime(Entry entry, FilePart part) {
    long latest =
        entry
            .segments()
            .subList(
                entry.segmentOf(0, part.offsets().min()),
                entry.segmentOf(0, part.offsets().max()) + 1)
            .stream()
            .mapToLong(Entry.Segment::time)
            .max()
            .orElseThrow();
    return new FilePart(part.file(), part.offsets(), latest, part.sortedRows());
  }

  private static Map<Integer, Coverage> coverage(
      int partitions, IntToLongFunction start, IntToLongFunction end) {
    return IntStream.range(0, partitions)
        .boxed()
        .collect(
            toMap(
                partition -> partition,
                partition ->
                    Contents.covering(
                        new Range(start.applyAsLong(partition), end.applyAsLong(partition)))));
  }
}
