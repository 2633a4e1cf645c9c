package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.table.index.FileIndex;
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
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings an entry up to a snapshot where the table's columns hold the offsets: with {@code
 * kafka-columns} and {@code {column: NAME}}. Not thread-safe.
 */
final class ColumnOffsets {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnOffsets.class);

  private final OffsetScanner scanner;
  private FileIndex index = FileIndex.EMPTY;

  ColumnOffsets(OffsetScanner scanner) {
    this.scanner = scanner;
  }

  ServedRows advance(
      Table table,
      Schema schema,
      Snapshot target,
      LedgerEntry entry,
      RecordShapeHistory.Latest shape) {
    TableLayout layout = shape.records().layout();
    index = index.updated(table, target, layout);
    LedgerEntryBuilder builder = new LedgerEntryBuilder(entry, shape.stored());
    TableOffsets offsets =
        scanner.scan(
            table,
            EarlierSchemas.widened(schema, EarlierSchemas.newestFirst(table)),
            layout,
            index.all());
    List<Long> ends =
        entry.terms().kind() == OffsetSource.Kind.KAFKA_COLUMNS
            ? originalEnds(table, target, entry, offsets, builder)
            : List.of(numberedEnd(entry, offsets, new NewCommits(table, entry, target), builder));
    return new ServedRows(builder.build(target, ends, List.of()), offsets, Optional.empty());
  }

  /** Whether each row's number is one above the last. Only a file that was read can be known to. */
  static boolean areConsecutive(PartitionFile file) {
    long rows = file.file().file().recordCount();
    return !file.file().whole()
        && file.sortedRows().equals(Optional.of(new Range(0, rows)))
        && file.offsets().max() - file.offsets().min() + 1 == rows;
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

  /** Returns the end of rows that all count as one partition, and notes when they came. */
  static long numberedEnd(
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
}
