package dev.thaw.storage.replay.tabletopic;

import static java.util.stream.Collectors.toMap;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.filter.SourceTable;
import dev.thaw.storage.replay.load.ArchiveRecordSource;
import dev.thaw.storage.replay.load.ContentsReader;
import dev.thaw.storage.replay.load.ReplayFidelity;
import dev.thaw.storage.replay.load.TopicContents;
import dev.thaw.storage.replay.plan.RecordSource;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.replay.settings.AsOf;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.storage.table.offsets.TableOffsets;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.jspecify.annotations.Nullable;

/**
 * Works out a table topic's contents. It reads the {@link LedgerTable}, has {@link RowNumbering} or
 * {@link ColumnOffsets} give offsets to new rows, and commits the new entry. If another replica
 * commits first, it starts again from that entry. It serves only what the ledger says, so all
 * replicas agree on every offset. It blocks, and only the table's running load calls it.
 */
public final class TableTopicReader implements ContentsReader {
  private static final int MAX_ROUNDS = 20;

  private final TableTopicContract contract;
  private final boolean mayWrite;
  private final LedgerTable ledger;
  private final RecordShapeHistory shapes;
  private final ColumnOffsets columns;
  private final RowNumbering numbering;
  private final SidecarKeeper keeper;
  private final SidecarSweeper sweeper;
  private final long sortRoom;

  /** Unless {@code mayWrite}, it says what would be served, and leaves the ledger as it is. */
  public TableTopicReader(
      TableBinding table,
      PayloadEncoders encoders,
      OffsetScanner scanner,
      TableTopicResources resources,
      boolean mayWrite) {
    TableTopicSettings settings = table.tableTopic().orElseThrow();
    this.contract = new TableTopicContract(table.topic(), table.settings(), settings);
    this.mayWrite = mayWrite;
    this.ledger = new LedgerTable(settings.ledgers(), table.topic(), InstantSource.system());
    this.shapes = new RecordShapeHistory(contract, encoders);
    this.columns = new ColumnOffsets(scanner);
    this.numbering = new RowNumbering(scanner, resources.readers());
    this.keeper = new SidecarKeeper(resources);
    this.sweeper = new SidecarSweeper(resources.background());
    this.sortRoom = resources.sortRoom();
  }

  @Override
  public TopicContents read(Catalog catalog, Table table) {
    Optional<LedgerEntry> stored = ledger.read(catalog);
    for (int round = 0; round < MAX_ROUNDS; round++) {
      // The table is read after the ledger, so it is at least as new as any replica's entry.
      table.refresh();
      Optional<AsOf> asOf = contract.settings().asOf();
      Snapshot target = asOf.map(pin -> pin.snapshot(table)).orElse(table.currentSnapshot());
      Schema schema = asOf.map(pin -> pin.schema(table)).orElse(table.schema());
      LedgerEntry entry =
          stored.orElseGet(() -> LedgerEntry.first(contract.fix(table, schema, target)));
      contract.check(entry.terms(), table, ledger.id());
      RecordShapeHistory.Latest shape = shapes.latest(table, schema, entry);
      ServedRows next = advance(catalog, table, schema, target, entry, shape);
      TopicContents contents = contents(table, schema, next, shape);
      if (!mayWrite) {
        return contents;
      }
      if (!stored.equals(Optional.of(next.entry()))) {
        ledger.propose(catalog, next.entry());
        stored = ledger.read(catalog);
      }
      if (stored.equals(Optional.of(next.entry()))) {
        next.numbered().ifPresent(keeper::follow);
        sweeper.follow(next.entry(), ledger.sidecars(catalog, true));
        return contents;
      }
    }
    throw new IllegalStateException(
        "other replicas keep changing the ledger %s. Do all have the same `as-of`?"
            .formatted(ledger.id()));
  }

  private ServedRows advance(
      Catalog catalog,
      Table table,
      Schema schema,
      @Nullable Snapshot target,
      LedgerEntry entry,
      RecordShapeHistory.Latest shape) {
    if (target == null) {
      return new ServedRows(
          entry.withFiles(List.of()), new TableOffsets(Map.of(), 0, 0), Optional.empty());
    }
    if (!entry.terms().kind().followsRows()) {
      return columns.advance(table, schema, target, entry, shape);
    }
    RowNumbering.Result next =
        numbering.advance(
            table,
            schema,
            target,
            entry,
            ledger.oldFiles(),
            shape,
            ledger.sidecars(catalog, mayWrite));
    LedgerEntry advanced = next.rows().entry();
    List<PartitionFile> parts = FileParts.of(advanced.files(), next.files(), sortRoom);
    return new ServedRows(advanced, new TableOffsets(Map.of(0, parts), 0, 0), Optional.of(next));
  }

  private TopicContents contents(
      Table table, Schema schema, ServedRows state, RecordShapeHistory.Latest shape) {
    LedgerEntry entry = state.entry();
    TableLayout layout = shape.records().layout();
    boolean byKey = layout.key() != TableLayout.ABSENT || layout.typedKey().isPresent();
    Optional<RowPartitioner> partitioner =
        Optional.of(new RowPartitioner(entry.terms().partitions(), byKey))
            .filter(any -> any.partitions() > 0);
    Map<Integer, OffsetCoverage> coverage =
        partitioner.isPresent() ? coverage(state, partitioner.get()) : coverage(state, table);
    RecordSource source =
        partitioner.isEmpty() && !shape.records().isRebuilt()
            ? new ArchiveRecordSource(new GenericReader(table, table.io(), schema), shape.records())
            : new LedgerRecordSource(
                table, contract.topic(), state, shapes.of(table, entry), partitioner, keeper);
    return new TopicContents(
        Optional.empty(),
        false,
        Optional.of(BatchCodec.NONE),
        coverage,
        partitioner.isPresent() ? files(state, layout, partitioner.get()) : state.offsets()::of,
        Optional.empty(),
        new TableFiles(table.uuid(), layout, partitioner.isEmpty(), table.io(), source),
        ReplayFidelity.of(
            shape.found(),
            shape.records(),
            state.offsets().unplaced(),
            state.offsets().filesRead(),
            contract.notes(entry.terms(), ledger.id())),
        Optional.empty(),
        new SourceTable(
            SourceTable.Kind.TABLE_TOPIC,
            ((HasTableOperations) table).operations().current(),
            schema,
            layout));
  }

  /** Returns the coverage of a table whose rows keep their partitions and offsets. */
  private Map<Integer, OffsetCoverage> coverage(ServedRows state, Table table) {
    int stored = state.entry().ends().size();
    int partitions = contract.settings().partitions().orElse(Math.max(1, stored));
    if (partitions < stored) {
      throw new UnusableTableException(
          "table %s has %d partitions, and its records keep theirs. Raise or remove `partitions`"
              .formatted(table.name(), stored));
    }
    return IntStream.range(0, partitions)
        .boxed()
        .collect(
            toMap(partition -> partition, partition -> OffsetCoverage.of(state.range(partition))));
  }

  private static Map<Integer, OffsetCoverage> coverage(
      ServedRows state, RowPartitioner partitioner) {
    Range numbers = state.range(0);
    Map<Integer, OffsetCoverage> coverage = new HashMap<>();
    for (int partition = 0; partition < partitioner.partitions(); partition++) {
      long start = partitioner.offsetFrom(numbers.from(), partition);
      long end = partitioner.offsetFrom(numbers.to(), partition);
      coverage.put(partition, OffsetCoverage.of(new Range(start, end)));
    }
    return coverage;
  }

  private static IntFunction<List<PartitionFile>> files(
      ServedRows state, TableLayout layout, RowPartitioner partitioner) {
    boolean hasTimes = layout.timestamp() != TableLayout.ABSENT;
    List<PartitionFile> all =
        state.offsets().of(0).stream()
            .map(file -> hasTimes ? file : withCommitTime(state.entry(), file))
            .toList();
    return partition ->
        all.stream().flatMap(file -> partitioner.inPartition(file, partition)).toList();
  }

  private static PartitionFile withCommitTime(LedgerEntry entry, PartitionFile file) {
    int first = entry.segmentOf(0, file.offsets().min());
    int last = entry.segmentOf(0, file.offsets().max());
    long latest =
        IntStream.rangeClosed(first, last)
            .mapToLong(i -> entry.segments().get(i).time())
            .max()
            .orElseThrow();
    return new PartitionFile(file.file(), file.offsets(), latest, file.sortedRows());
  }
}
