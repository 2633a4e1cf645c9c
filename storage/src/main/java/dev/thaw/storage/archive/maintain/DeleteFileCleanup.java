package dev.thaw.storage.archive.maintain;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.commit.FencedTable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;

/** Clears the current snapshot of what deleted rows leave behind in delete files and manifests. */
final class DeleteFileCleanup {

  private DeleteFileCleanup() {}

  static void clear(FencedTable table) {
    table.restate(() -> spentDeleteFiles(table));
    Function<Table, SnapshotUpdate<?>> rewriteManifests =
        staged ->
            staged.rewriteManifests().rewriteIf(ManifestFile::hasDeletedFiles).clusterBy(file -> 0);
    // The entry of a removed file still has the least and greatest value of each column.
    table.restate(
        () -> Optional.of(rewriteManifests).filter(change -> listsRemovedFiles(table.iceberg())));
    // An append drops manifests that have no live file. It also restates the progress after another
    // engine's snapshot, so that Thaw's previous snapshot can expire, with the deleted rows.
    table.restate(() -> needsAppend(table) ? Optional.of(Table::newAppend) : Optional.empty());
  }

  private static Optional<Function<Table, SnapshotUpdate<?>>> spentDeleteFiles(FencedTable table) {
    Set<String> applying =
        table.index().all().stream()
            .flatMap(file -> file.deletes().stream())
            .map(DeleteFile::location)
            .collect(toSet());
    List<DeleteFile> spent =
        SnapshotFiles.deleteFiles(table.iceberg()).stream()
            .filter(file -> !applying.contains(file.location()))
            .toList();
    Function<Table, SnapshotUpdate<?>> update =
        staged -> {
          RewriteFiles rewrite = staged.newRewrite();
          spent.forEach(rewrite::deleteFile);
          return rewrite;
        };
    return Optional.of(update).filter(change -> !spent.isEmpty());
  }

  private static boolean listsRemovedFiles(Table table) {
    return table.currentSnapshot().dataManifests(table.io()).stream()
        .anyMatch(ManifestFile::hasDeletedFiles);
  }

  private static boolean needsAppend(FencedTable table) {
    Snapshot current = table.iceberg().currentSnapshot();
    return !table.isOwn(current)
        || current.allManifests(table.iceberg().io()).stream()
            .anyMatch(manifest -> !manifest.hasAddedFiles() && !manifest.hasExistingFiles());
  }
}
