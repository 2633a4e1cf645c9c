package dev.thaw.storage.table.index;

import dev.thaw.storage.table.layout.TableLayout;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * The data files of one snapshot by Kafka partition, with their offset bounds and delete files. An
 * index is immutable, so threads can share it. {@link #updated} makes the next from this one.
 */
public final class FileIndex {
  public static final FileIndex EMPTY = new FileIndex(null, Map.of(), Map.of(), Map.of());

  /** A file that was committed twice has the rows of the entry with the fewest deletes. */
  static final BinaryOperator<List<DeleteFile>> FEWEST =
      BinaryOperator.minBy(Comparator.comparingInt(List::size));

  private final @Nullable TableLayout layout;
  private final Map<String, List<IndexedFile>> byManifest;
  private final Map<String, DeleteManifest> deleteManifests;
  private final Map<String, List<DeleteFile>> deletesByFile;

  private final Map<Long, List<IndexedFile>> byPartition = new HashMap<>();
  private final List<IndexedFile> mixed = new ArrayList<>();

  private FileIndex(
      @Nullable TableLayout layout,
      Map<String, List<IndexedFile>> byManifest,
      Map<String, DeleteManifest> deleteManifests,
      Map<String, List<DeleteFile>> deletesByFile) {
    this.layout = layout;
    this.byManifest = byManifest;
    this.deleteManifests = deleteManifests;
    this.deletesByFile = deletesByFile;
    for (List<IndexedFile> files : byManifest.values()) {
      for (IndexedFile file : files) {
        List<IndexedFile> group =
            file.partitions().isSingle()
                ? byPartition.computeIfAbsent(file.partitions().min(), p -> new ArrayList<>())
                : mixed;
        group.add(file.withDeletes(deletesByFile.getOrDefault(file.location(), List.of())));
      }
    }
  }

  /** Indexes the table's current snapshot. Reads only the manifests that this index lacks. */
  public FileIndex updated(Table table, TableLayout newLayout) {
    return updated(table, table.currentSnapshot(), newLayout);
  }

  public FileIndex updated(Table table, @Nullable Snapshot snapshot, TableLayout newLayout) {
    if (snapshot == null) {
      return EMPTY;
    }
    ManifestScanner scanner = new ManifestScanner(table, newLayout);
    Map<String, DeleteManifest> newDeleteManifests = new HashMap<>();
    long lastDelete = -1;
    for (ManifestFile manifest : snapshot.deleteManifests(table.io())) {
      DeleteManifest known = newLayout.equals(layout) ? deleteManifests.get(manifest.path()) : null;
      newDeleteManifests.put(manifest.path(), known != null ? known : scanner.deletes(manifest));
      lastDelete = Math.max(lastDelete, manifest.sequenceNumber());
    }
    boolean deletesChanged = !newDeleteManifests.keySet().equals(deleteManifests.keySet());
    Map<String, List<IndexedFile>> manifests = new HashMap<>();
    for (ManifestFile manifest : snapshot.dataManifests(table.io())) {
      List<IndexedFile> files = newLayout.equals(layout) ? byManifest.get(manifest.path()) : null;
      if (files == null) {
        files = new ArrayList<>();
        scanner.dataFiles(manifest, files::add);
        // Deletes never apply to files that were added after them.
        deletesChanged |= manifest.minSequenceNumber() <= lastDelete;
      }
      manifests.put(manifest.path(), files);
    }
    return new FileIndex(
        newLayout,
        manifests,
        newDeleteManifests,
        deletesChanged
            ? findDeletes(table, snapshot, manifests.values(), newDeleteManifests.values())
            : deletesByFile);
  }

  private static Map<String, List<DeleteFile>> findDeletes(
      Table table,
      Snapshot snapshot,
      Collection<List<IndexedFile>> files,
      Collection<DeleteManifest> manifests) {
    Map<String, List<DeleteFile>> deletes = new HashMap<>();
    if (manifests.stream().anyMatch(DeleteManifest::hasEqualityDeletes)) {
      deletes.putAll(ManifestScanner.plannedDeletes(table, snapshot));
    } else if (!manifests.isEmpty()) {
      files.stream()
          .flatMap(List::stream)
          .forEach(
              file ->
                  deletes.merge(
                      file.location(),
                      DeleteManifest.applyingTo(file, manifests, Optional.empty()),
                      FEWEST));
    }
    deletes.values().removeIf(List::isEmpty);
    return deletes;
  }

  /** Returns the files that may hold rows of a partition, in no order. */
  public List<IndexedFile> files(int partition) {
    List<IndexedFile> files =
        new ArrayList<>(byPartition.getOrDefault((long) partition, List.of()));
    mixed.stream().filter(file -> file.partitions().contains(partition)).forEach(files::add);
    return files;
  }

  public List<IndexedFile> all() {
    return Stream.concat(byPartition.values().stream().flatMap(List::stream), mixed.stream())
        .toList();
  }
}
