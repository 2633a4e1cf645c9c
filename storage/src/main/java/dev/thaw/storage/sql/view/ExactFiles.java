package dev.thaw.storage.sql.view;

import static org.apache.iceberg.expressions.Expressions.greaterThanOrEqual;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.sql.hot.HotConsumerPool;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.table.index.FileStatistics;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Finds the files of Thaw's archive that can stand in for Kafka's log. Not thread-safe. */
final class ExactFiles {
  /** A file that has a row for each of these offsets, and no other. */
  record ExactFile(DataFile file, int partition, Range offsets) {}

  private final boolean typed;
  private @Nullable Snapshot scanned;
  private List<ExactFile> found = List.of();

  ExactFiles(boolean typed) {
    this.typed = typed;
  }

  /** Returns files that do not overlap, in the order of their offsets. */
  List<ExactFile> of(Table table, HotLog log, HotConsumerPool consumers) {
    Snapshot snapshot = table.currentSnapshot();
    // A compacted log loses records that the archive keeps.
    if (snapshot == null || log.compacts()) {
      return List.of();
    }
    if (!snapshot.equals(scanned)) {
      found = scan(table, log);
      scanned = snapshot;
    }
    Set<Integer> diverged = CoverageComparison.ofArchive(table).diverged(log, consumers);
    Map<Integer, Long> reached = new HashMap<>();
    List<ExactFile> serving = new ArrayList<>();
    for (ExactFile exact : found) {
      if (exact.offsets.overlaps(log.ranges().get(exact.partition))
          && !diverged.contains(exact.partition)
          && exact.offsets.from() >= reached.getOrDefault(exact.partition, 0L)) {
        serving.add(exact);
        reached.put(exact.partition, exact.offsets.to());
      }
    }
    return serving;
  }

  private List<ExactFile> scan(Table table, HotLog log) {
    TableLayout layout = ThawLayout.bind(table);
    Types.NestedField error = table.schema().findField(ThawLayout.ERROR);
    FileNames names = FileNames.of(table);
    long first = log.ranges().stream().mapToLong(Range::from).min().orElse(0);
    List<ExactFile> exact = new ArrayList<>();
    String offset = table.schema().findColumnName(layout.offset());
    try (CloseableIterable<FileScanTask> tasks =
        table
            .newScan()
            .includeColumnStats()
            .filter(greaterThanOrEqual(offset, first))
            .planFiles()) {
      for (FileScanTask task : tasks) {
        DataFile file = task.file();
        FileStatistics statistics = new FileStatistics(task.spec(), file);
        ColumnBounds partitions = statistics.bounds(layout.partition());
        ColumnBounds offsets = statistics.bounds(layout.offset());
        if (task.deletes().isEmpty()
            && names.numberOf(file.location()).isPresent()
            && partitions.isSingle()
            && partitions.min() < log.ranges().size()
            && offsets.max() - offsets.min() + 1 == file.recordCount()
            && offsets.max() >= log.ranges().get((int) partitions.min()).from()
            && (!typed || (error != null && statistics.hasColumn(error.fieldId())))) {
          exact.add(
              new ExactFile(
                  file, (int) partitions.min(), new Range(offsets.min(), offsets.max() + 1)));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the manifests of " + table.name(), e);
    }
    exact.sort(
        Comparator.comparingLong((ExactFile file) -> file.offsets.from())
            .thenComparingInt(ExactFile::partition));
    return exact;
  }
}
