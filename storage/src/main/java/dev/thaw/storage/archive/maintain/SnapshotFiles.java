package dev.thaw.storage.archive.maintain;

import dev.thaw.storage.table.catalog.MissingFiles;
import dev.thaw.storage.table.layout.FileNames;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;

/** The files of some snapshots. Each manifest is read once, however many of them share it. */
public final class SnapshotFiles {
  private final Table table;
  private final Predicate<String> leftOut;
  private final Set<String> names = new HashSet<>();
  private final List<String> content = new ArrayList<>();
  private final List<String> manifests = new ArrayList<>();
  private final List<String> manifestLists = new ArrayList<>();

  /** Nothing is read below a location that is {@code leftOut}. */
  SnapshotFiles(Table table, Predicate<String> leftOut) {
    this.table = table;
    this.leftOut = leftOut;
  }

  /** Adds every snapshot that the table has. All their manifests must be readable. */
  void addLive() {
    table.snapshots().forEach(snapshot -> add(snapshot, (location, read) -> read.run()));
  }

  /** Allows for files that an earlier clean-up has removed. */
  void addExpired(Snapshot snapshot) {
    add(snapshot, (location, read) -> MissingFiles.readUnlessGone(table.io(), location, read));
  }

  boolean has(String location) {
    return names.contains(FileNames.name(location));
  }

  /** Files come before those that point to them, which is the order to delete in. */
  List<List<String>> layers() {
    return List.of(content, manifests, manifestLists);
  }

  /** Returns all those of the current snapshot, even if they apply to no data file. */
  public static List<DeleteFile> deleteFiles(Table table) {
    return table.currentSnapshot().deleteManifests(table.io()).stream()
        .flatMap(manifest -> deleteFiles(table, manifest).stream())
        .toList();
  }

  private static List<DeleteFile> deleteFiles(Table table, ManifestFile manifest) {
    List<DeleteFile> found = new ArrayList<>();
    forEach(
        ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs()),
        file -> found.add(file.copyWithoutStats()));
    return found;
  }

  private void add(Snapshot snapshot, BiConsumer<String, Runnable> reading) {
    String list = snapshot.manifestListLocation();
    Runnable addManifests =
        () -> {
          for (ManifestFile manifest : snapshot.allManifests(table.io())) {
            String path = manifest.path();
            add(manifests, path, () -> reading.accept(path, () -> addContent(manifest)));
          }
        };
    add(manifestLists, list, () -> reading.accept(list, addManifests));
  }

  private void addContent(ManifestFile manifest) {
    if (manifest.content() == ManifestContent.DATA) {
      forEach(
          ManifestFiles.readPaths(manifest, table.io(), table.specs()),
          location -> add(content, location, () -> {}));
    } else {
      deleteFiles(table, manifest).forEach(file -> add(content, file.location(), () -> {}));
    }
  }

  private void add(List<String> layer, String location, Runnable addChildren) {
    if (!has(location) && !leftOut.test(location)) {
      addChildren.run();
      names.add(FileNames.name(location));
      layer.add(location);
    }
  }

  private static <T> void forEach(CloseableIterable<T> entries, Consumer<T> action) {
    try (entries) {
      entries.forEach(action);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
