package dev.thaw.storage.archive.commit;

import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.ColumnReplacement;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.progress.ProgressFormat;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;

/** The checks that a table must pass before {@link ArchiveTable} builds on it or commits. */
final class CommitGuards {
  /** Other engines' clean-ups go by age, so no commit takes a file that is older than this. */
  static final Duration MAX_FILE_AGE = Duration.ofHours(1);

  private CommitGuards() {}

  /** A commit would overwrite the checkpoint, which is all that still points to the lost rows. */
  static void refuseRollbackBelowLogStart(Table table, KafkaTopic topic, ArchiveProgress progress) {
    SortedMap<Integer, Range> undone = progress.rolledBack();
    if (undone.isEmpty() || MissingRowsPolicy.of(table) == MissingRowsPolicy.ACCEPT) {
      return;
    }
    long[] logStarts = topic.logStarts();
    for (Map.Entry<Integer, Range> entry : undone.headMap(logStarts.length).entrySet()) {
      int partition = entry.getKey();
      Range lost =
          new Range(entry.getValue().from(), Math.min(entry.getValue().to(), logStarts[partition]));
      if (lost.from() < logStarts[partition]) {
        throw new UnusableTableException(
            "table %s was rolled back, and Kafka no longer has offsets %s of partition %d. Do not expire snapshots. Make snapshot %s current again, or set the table property %s to `accept` to record a hole"
                .formatted(
                    table.name(),
                    lost,
                    partition,
                    table.properties().get(ProgressFormat.SNAPSHOT_ID),
                    MissingRowsPolicy.PROPERTY));
      }
    }
  }

  /** Where Kafka cannot give the records again, their offsets would go to others. */
  static void refuseRollback(Table table, ArchiveProgress progress) {
    if (!progress.rolledBack().isEmpty()) {
      throw new UnusableTableException(
          "table %s was rolled back, so offsets would change. Do not expire snapshots. Make snapshot %s current again"
              .formatted(table.name(), table.properties().get(ProgressFormat.SNAPSHOT_ID)));
    }
  }

  /** Writing would make the folders of an unmounted warehouse anew, on another disk. */
  static void requireStorage(Table table) {
    Snapshot current = table.currentSnapshot();
    if (current != null && !table.io().newInputFile(current.manifestListLocation()).exists()) {
      throw new NotFoundException(
          "cannot find %s. Is the warehouse mounted?", current.manifestListLocation());
    }
  }

  static void refuseStaleFiles(Table table, SnapshotChange change, long fence, Instant now) {
    FileNames names = FileNames.of(table);
    if (change.begun().isBefore(now.minus(MAX_FILE_AGE))
        || change.added().stream()
            .anyMatch(file -> names.numberOf(file.location()).orElse(-1) <= fence)) {
      throw StaleFilesException.maybeRemoved(table.name());
    }
  }

  /**
   * Leaves out the advances whose files may lack a column that has since replaced another. The next
   * plan reads their offsets again.
   */
  static List<CoverageAdvance> withoutOutdatedAdvances(
      Table table, TableMetadata metadata, List<CoverageAdvance> advances) {
    FileNames names = FileNames.of(table);
    List<CoverageAdvance> left = new ArrayList<>(advances);
    for (ColumnReplacement replacement : ColumnChanges.of(metadata).replacements()) {
      if (!replacement.pending()) {
        left.removeIf(advance -> mayLack(advance, replacement, names));
      }
    }
    return left;
  }

  private static boolean mayLack(
      CoverageAdvance advance, ColumnReplacement named, FileNames names) {
    return advance.files().stream()
        .map(DataFile::location)
        .anyMatch(
            file ->
                names.numberOf(file).orElse(-1) <= named.addedInSequence()
                    || (advance.isTyped() && FileNames.filledThrough(file) < named.column()));
  }

  /** Whether a replay could meet an archived value, and then a log that has lost its tombstone. */
  static boolean valuesCanOutliveTombstones(
      KafkaTopic topic, Map<Integer, OffsetCoverage> partitions) {
    if (!topic.cleanupPolicy().compacts()) {
      return false;
    }
    long[] logStarts = topic.logStarts();
    return topic.cleanupPolicy().compactsAndDeletes()
        || IntStream.range(0, logStarts.length)
            .anyMatch(
                partition ->
                    partitions.getOrDefault(partition, OffsetCoverage.startingAt(0)).start()
                        < logStarts[partition]);
  }
}
