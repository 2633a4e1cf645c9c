package dev.thaw.storage.table.diff;

import dev.thaw.storage.table.index.DeleteManifest;
import dev.thaw.storage.table.index.FileStatistics;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.ManifestScanner;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Finds the data files that differ between any two snapshots of one table, related or not. A null
 * snapshot is an empty table. It opens no data file. Of the manifests that both snapshots have, it
 * reads only those that a changed delete file can reach.
 *
 * <p>An instance remembers the delete manifests of its last call, and four bytes for each data file
 * that it has seen, so that the next call reads less. It blocks, and is for one thread.
 */
public final class SnapshotComparer {
  private final Map<String, DeleteManifest> deleteManifests = new HashMap<>();

  /** By data manifest, the sorted hash codes of its files' locations. */
  private final Map<String, int[]> locationHashes = new HashMap<>();

  /** One snapshot's manifests, by path. */
  private record Manifests(Map<String, ManifestFile> data, Map<String, DeleteManifest> deletes) {
    IndexedFile withDeletes(FileStatistics entry) {
      IndexedFile file = IndexedFile.of(entry.file().copyWithoutStats());
      return file.withDeletes(
          DeleteManifest.applyingTo(file, deletes.values(), Optional.of(entry)));
    }

    List<ManifestFile> dataNotIn(Manifests other) {
      return data.values().stream().filter(own -> !other.data.containsKey(own.path())).toList();
    }

    List<DeleteFile> deletesNotIn(Manifests other) {
      return deletes.entrySet().stream()
          .filter(own -> !other.deletes.containsKey(own.getKey()))
          .flatMap(own -> own.getValue().files())
          .toList();
    }
  }

  public FileDifference compare(Table table, @Nullable Snapshot before, @Nullable Snapshot after) {
    Manifests first = manifests(table, before);
    Manifests second = manifests(table, after);
    forgetAllBut(List.of(first, second));
    DeleteReach reach = new DeleteReach(table);
    List<FileDifference.Versions> changed = new ArrayList<>();
    Consumer<FileDifference.Versions> noteIfChanged =
        file -> {
          if (reach.mayDiffer(file)) {
            changed.add(file);
          }
        };
    // A file that was committed twice has its rows twice, so a location can have several entries.
    Map<String, List<IndexedFile>> unmatched = new LinkedHashMap<>();
    forEachEntry(
        table,
        first.dataNotIn(second),
        entry ->
            unmatched
                .computeIfAbsent(entry.file().location(), location -> new ArrayList<>(1))
                .add(first.withDeletes(entry)));
    List<IndexedFile> added = new ArrayList<>();
    forEachEntry(
        table,
        second.dataNotIn(first),
        entry -> {
          IndexedFile file = second.withDeletes(entry);
          List<IndexedFile> earlier = unmatched.get(file.location());
          if (earlier == null || earlier.isEmpty()) {
            added.add(file);
          } else {
            noteIfChanged.accept(new FileDifference.Versions(earlier.remove(0), file));
          }
        });
    forEachEntry(
        table,
        sharedWithOtherDeletes(reach, first, second),
        entry ->
            noteIfChanged.accept(
                new FileDifference.Versions(first.withDeletes(entry), second.withDeletes(entry))));
    return new FileDifference(
        unmatched.values().stream().flatMap(List::stream).toList(), added, changed);
  }

  /** Passes on all of a snapshot's data files with their deletes, without keeping a list. */
  public void forEachFile(Table table, @Nullable Snapshot snapshot, Consumer<IndexedFile> action) {
    Manifests all = manifests(table, snapshot);
    forgetAllBut(List.of(all));
    forEachEntry(table, all.data.values(), entry -> action.accept(all.withDeletes(entry)));
  }

  private Manifests manifests(Table table, @Nullable Snapshot snapshot) {
    Manifests found = new Manifests(new LinkedHashMap<>(), new LinkedHashMap<>());
    if (snapshot != null) {
      ManifestScanner scanner = new ManifestScanner(table, TableLayout.NONE);
      List<ManifestFile> oldestFirst = new ArrayList<>(snapshot.dataManifests(table.io()));
      Collections.reverse(oldestFirst);
      oldestFirst.stream()
          .filter(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles())
          .forEach(manifest -> found.data.put(manifest.path(), manifest));
      for (ManifestFile manifest : snapshot.deleteManifests(table.io())) {
        found.deletes.put(
            manifest.path(),
            deleteManifests.computeIfAbsent(manifest.path(), path -> scanner.deletes(manifest)));
      }
    }
    return found;
  }

  private void forgetAllBut(List<Manifests> wanted) {
    deleteManifests
        .keySet()
        .removeIf(path -> wanted.stream().noneMatch(side -> side.deletes.containsKey(path)));
    locationHashes
        .keySet()
        .removeIf(path -> wanted.stream().noneMatch(side -> side.data.containsKey(path)));
  }

  private void forEachEntry(
      Table table, Collection<ManifestFile> manifests, Consumer<FileStatistics> action) {
    for (ManifestFile manifest : manifests) {
      IntStream.Builder hashes = IntStream.builder();
      ManifestScanner.statistics(
          table.io(),
          table.specs(),
          manifest,
          entry -> {
            if (entry.file().recordCount() != 0) {
              hashes.add(entry.file().location().hashCode());
              action.accept(entry);
            }
            return true;
          });
      locationHashes.put(manifest.path(), hashes.build().sorted().toArray());
    }
  }

  private List<ManifestFile> sharedWithOtherDeletes(
      DeleteReach reach, Manifests first, Manifests second) {
    List<DeleteFile> changed =
        DeleteReach.inOnlyOne(first.deletesNotIn(second), second.deletesNotIn(first));
    return first.data.values().stream()
        .filter(manifest -> second.data.containsKey(manifest.path()))
        .filter(
            manifest ->
                changed.stream()
                    .anyMatch(
                        file ->
                            reach.mayReach(file, manifest, locationHashes.get(manifest.path()))))
        .toList();
  }
}
