package dev.thaw.storage.table.index;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;

/** Reads what an index needs from manifests. It blocks, and threads can share it. */
public final class ManifestScanner {
  private final FileIO io;
  private final Map<Integer, PartitionSpec> specs;
  private final TableLayout layout;
  private final int archivedAt;
  private final int error;

  public ManifestScanner(Table table, TableLayout layout) {
    Types.NestedField errors = table.schema().findField(ThawLayout.ERROR);
    this.io = table.io();
    this.specs = table.specs();
    this.layout = layout;
    this.archivedAt =
        TopicIdentity.isRecordedIn(table)
            ? ThawLayout.fieldId(table, ThawLayout.ARCHIVED_AT)
            : TableLayout.ABSENT;
    this.error = errors == null ? TableLayout.ABSENT : errors.fieldId();
  }

  /** Passes on the files that may have rows of the topic, in order, while {@code take} is true. */
  public void dataFiles(ManifestFile manifest, Predicate<IndexedFile> take) {
    try (ManifestReader<DataFile> reader = ManifestFiles.read(manifest, io, specs)) {
      for (DataFile file : reader) {
        FileStatistics statistics = FileStatistics.trusted(specs, file);
        if (file.recordCount() > 0
            && layout.topic().map(statistics::mayHold).orElse(true)
            && !take.test(indexed(file, statistics))) {
          return;
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + manifest.path(), e);
    }
  }

  public DeleteManifest deletes(ManifestFile manifest) {
    DeleteManifest deletes = new DeleteManifest(specs, layout.offset());
    try (ManifestReader<DeleteFile> reader =
        ManifestFiles.readDeleteManifest(manifest, io, specs)) {
      reader.forEach(deletes::add);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + manifest.path(), e);
    }
    return deletes;
  }

  private IndexedFile indexed(DataFile file, FileStatistics statistics) {
    boolean unpartitioned = layout.partition() == TableLayout.ABSENT;
    return new IndexedFile(
        file.copyWithoutStats(),
        unpartitioned ? new ColumnBounds(0, 0) : statistics.bounds(layout.partition()),
        statistics.bounds(layout.offset()),
        layout.timestamp() == TableLayout.ABSENT
            ? new ColumnBounds(-1, -1)
            : statistics.bounds(layout.timestamp()).inMillis(layout.ticksPerMilli()),
        statistics.bounds(archivedAt).inMillis(1000),
        statistics.nonNulls(error).orElse(0),
        statistics.nonNulls(layout.form()).orElse(-1),
        (unpartitioned || statistics.hasNoNulls(layout.partition()))
            && statistics.hasNoNulls(layout.offset())
            && layout.topic().map(statistics::holdsOnly).orElse(true),
        List.of());
  }

  /**
   * Iceberg's planner reads every manifest. In return it has the statistics of every column, by
   * which it rules out most equality deletes.
   */
  static Map<String, List<DeleteFile>> plannedDeletes(Table table, Snapshot snapshot) {
    Map<String, List<DeleteFile>> deletes = new HashMap<>();
    try (CloseableIterable<FileScanTask> tasks =
        table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
      tasks.forEach(
          task -> deletes.merge(task.file().location(), task.deletes(), FileIndex.FEWEST));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the delete files of " + table.name(), e);
    }
    return deletes;
  }
}
