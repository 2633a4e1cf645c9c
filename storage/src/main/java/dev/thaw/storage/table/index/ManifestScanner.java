package dev.thaw.storage.table.index;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.ContentFile;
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
    read(
        io,
        manifest,
        ManifestFiles.read(manifest, io, specs),
        file -> {
          FileStatistics statistics = FileStatistics.trusted(specs, file);
          return file.recordCount() == 0
              || !layout.topic().map(statistics::mayHold).orElse(true)
              || take.test(indexed(file, statistics));
        });
  }

  /** Returns the statistics of the files with these locations. */
  public Map<String, FileStatistics> statistics(ManifestFile manifest, Set<String> locations) {
    Map<String, FileStatistics> found = new HashMap<>();
    statistics(
        io,
        specs,
        manifest,
        one -> {
          if (locations.contains(one.file().location())) {
            found.put(one.file().location(), one);
          }
          return found.size() < locations.size();
        });
    return found;
  }

  /** Passes on each file's statistics, in order, while {@code take} is true. */
  public static void statistics(
      FileIO io,
      Map<Integer, PartitionSpec> specs,
      ManifestFile manifest,
      Predicate<FileStatistics> take) {
    read(
        io,
        manifest,
        ManifestFiles.read(manifest, io, specs),
        file -> take.test(FileStatistics.trusted(specs, file)));
  }

  public DeleteManifest deletes(ManifestFile manifest) {
    DeleteManifest deletes = new DeleteManifest(specs);
    read(
        io,
        manifest,
        ManifestFiles.readDeleteManifest(manifest, io, specs),
        file -> {
          deletes.add(file);
          return true;
        });
    return deletes;
  }

  private static <F extends ContentFile<F>> void read(
      FileIO io, ManifestFile manifest, ManifestReader<F> reader, Predicate<F> goOn) {
    long missing =
        (long) requireNonNullElse(manifest.addedFilesCount(), 0)
            + requireNonNullElse(manifest.existingFilesCount(), 0);
    try (reader) {
      for (F file : reader) {
        missing--;
        if (!goOn.test(file)) {
          return;
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + manifest.path(), e);
    }
    // A truncated Avro file just ends. The length tells that from a writer that miscounts.
    if (missing > 0 && io.newInputFile(manifest.path()).getLength() != manifest.length()) {
      throw new IllegalStateException(
          "manifest %s is cut short, and lacks %d files".formatted(manifest.path(), missing));
    }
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
   * Iceberg's planner reads every manifest. So would any other way to rule out equality deletes for
   * every file, since that takes their statistics.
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
