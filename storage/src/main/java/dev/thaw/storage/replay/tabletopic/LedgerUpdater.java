package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.tabletopic.LedgerEntry.Numbered;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.storage.table.offsets.TableOffsets;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings a ledger's entry up to a snapshot, and finds the files to serve. Not thread-safe. */
final class LedgerUpdater {
  private static final Logger LOG = LoggerFactory.getLogger(LedgerUpdater.class);

  /** If Thaw partitions the rows, {@code offsets} has their numbers, all as partition 0. */
  record Result(LedgerEntry entry, TableOffsets offsets) {
    /** Runs from a partition's first row to the end that the ledger gives it. */
    Range range(int partition) {
      long end = entry.end(partition);
      return new Range(offsets.range(partition).map(Range::from).orElse(end), end);
    }
  }

  private final OffsetScanner scanner;
  private FileIndex index = FileIndex.EMPTY;

  /** The originals of compactions, which the served snapshot no longer has. */
  private Map<Numbered, IndexedFile> held = Map.of();

  LedgerUpdater(OffsetScanner scanner) {
    this.scanner = scanner;
  }

  Result advance(
      Table table,
      Schema schema,
      Snapshot target,
      LedgerEntry entry,
      RecordShapeHistory.Latest shape) {
    TableLayout layout = shape.records().layout();
    Function<Snapshot, List<IndexedFile>> filesOf =
        snapshot -> {
          index = index.updated(table, snapshot, layout);
          return index.all();
        };
    LedgerEntryBuilder builder = new LedgerEntryBuilder(entry, shape.stored());
    OffsetSource.Kind kind = OffsetSource.parse(entry.terms().offsets()).kind();
    if (kind == OffsetSource.Kind.APPEND_ORDER) {
      NewCommits commits = new NewCommits(table, entry, target);
      LedgerEntry next = new AppendOrder(table, filesOf, commits, builder).advance(entry, target);
      return new Result(next, new TableOffsets(Map.of(0, numbered(table, next, filesOf)), 0, 0));
    }
    TableOffsets offsets =
        scanner.scan(
            table, EarlierSchemas.widened(schema, table.schema()), layout, filesOf.apply(target));
    List<Long> ends =
        kind == OffsetSource.Kind.KAFKA_COLUMNS
            ? originalEnds(table, target, entry, offsets, builder)
            : List.of(numberedEnd(entry, offsets, new NewCommits(table, entry, target), builder));
    return new Result(builder.build(target, ends, List.of(), List.of()), offsets);
  }

  /** An archive also knows of empty partitions, and of offsets after the last row. */
  private List<Long> originalEnds(
      Table table,
      Snapshot target,
      LedgerEntry entry,
      TableOffsets offsets,
      LedgerEntryBuilder builder) {
    Map<Integer, Long> ends = new HashMap<>();
    if (TopicIdentity.isRecordedIn(table) && target.equals(table.currentSnapshot())) {
      ArchiveProgress.read(table, () -> index)
          .coverage()
          .forEach((partition, coverage) -> ends.put(partition, coverage.end()));
    }
    for (int partition : offsets.byPartition().keySet()) {
      ends.merge(partition, offsets.range(partition).orElseThrow().to(), Math::max);
    }
    int partitions =
        Math.max(
            entry.ends().size(),
            ends.keySet().stream().mapToInt(partition -> partition + 1).max().orElse(0));
    builder.begin(entry.ends(), LedgerEntry.NONE);
    return IntStream.range(0, partitions)
        .mapToObj(partition -> Math.max(entry.end(partition), ends.getOrDefault(partition, 0L)))
        .toList();
  }

  private static long numberedEnd(
      LedgerEntry entry, TableOffsets offsets, NewCommits commits, LedgerEntryBuilder builder) {
    long end = entry.end(0);
    List<PartitionFile> files = new ArrayList<>(offsets.of(0));
    files.sort(Comparator.comparingLong(file -> file.offsets().min()));
    for (PartitionFile file : files) {
      if (file.offsets().min() < entry.end(0) && commits.wasAppended(file.file())) {
        LOG.warn(
            "{} was appended with {} from {}, but {} had been reached. Consumers that have passed"
                + " these rows miss them. Use `offsets: append-order` if the column does not always"
                + " rise",
            file.file().file().location(),
            entry.terms().offsets(),
            file.offsets().min(),
            entry.end(0) - 1);
      }
      if (file.offsets().max() >= end) {
        builder.begin(List.of(end), commits.timeOf(file.file()));
        end = file.offsets().max() + 1;
      }
    }
    return end;
  }

  private List<PartitionFile> numbered(
      Table table, LedgerEntry entry, Function<Snapshot, List<IndexedFile>> filesOf) {
    Map<Numbered, IndexedFile> files = new HashMap<>(held);
    files.keySet().retainAll(entry.numbered().collect(toSet()));
    // The served snapshot comes last, so that the index is left at it.
    Map<Long, List<Numbered>> byHolder = new TreeMap<>(Comparator.reverseOrder());
    byHolder.putAll(
        entry
            .numbered()
            .filter(file -> !files.containsKey(file))
            .collect(groupingBy(Numbered::heldBy)));
    byHolder.forEach(
        (holder, wanted) -> {
          Snapshot snapshot =
              table.snapshot(holder == LedgerEntry.NONE ? entry.snapshot() : holder);
          Map<String, IndexedFile> there = new HashMap<>();
          filesOf.apply(snapshot).forEach(file -> there.put(file.file().location(), file));
          wanted.forEach(file -> files.put(file, requireNonNull(there.get(file.location()))));
        });
    held = new HashMap<>();
    List<PartitionFile> all = new ArrayList<>();
    files.forEach(
        (rows, file) -> {
          if (rows.heldBy() != LedgerEntry.NONE) {
            held.put(rows, file);
          }
          ColumnBounds numbers = new ColumnBounds(rows.first(), rows.first() + rows.rows() - 1);
          Range positions = new Range(0, rows.rows());
          all.add(
              new PartitionFile(file, numbers, file.timestamps().max(), Optional.of(positions)));
        });
    return all;
  }
}
