package dev.thaw.storage.archive.maintain;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.SnapshotChange;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.progress.ProgressFormat;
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

  static void clear(ArchiveTable table) {
    table.commit(progress -> spentDeleteFiles(table, progress));
    Function<Table, SnapshotUpdate<?>> rewriteManifests =
        staged ->
            staged.rewriteManifests().rewriteIf(ManifestFile::hasDeletedFiles).clusterBy(file -> 0);
    // The entry of a removed file still has the least and greatest value of each column.
    table.commit(
        progress ->
            Optional.of(SnapshotChange.ofMetadata(progress, rewriteManifests))
                .filter(change -> listsRemovedFiles(table.iceberg())));
    // An append drops manifests that have no live file. It also restates the progress after another
    // engine's snapshot, so that Thaw's previous snapshot can expire, with the deleted rows.
    table.commit(
        progress ->
            Optional.of(SnapshotChange.ofMetadata(progress, Table::newAppend))
                .filter(change -> needsAppend(table.iceberg())));
  }

  private static Optional<SnapshotChange> spentDeleteFiles(
      ArchiveTable table, ArchiveProgress progress) {
    Table iceberg = table.iceberg();
    Set<String> applying =
        table.index().all().stream()
            .flatMap(file -> file.deletes().stream())
            .map(DeleteFile::location)
            .collect(toSet());
    List<DeleteFile> spent =
        iceberg.currentSnapshot().deleteManifests(iceberg.io()).stream()
            .flatMap(manifest -> SnapshotFiles.deleteFiles(iceberg, manifest).stream())
            .filter(file -> !applying.contains(file.location()))
            .toList();
    Function<Table, SnapshotUpdate<?>> update =
        staged -> {
          RewriteFiles rewrite = staged.newRewrite();
          spent.forEach(rewrite::deleteFile);
          return rewrite;
        };
    return Optional.of(SnapshotChange.ofMetadata(progress, update))
        .filter(change -> !spent.isEmpty());
  }

  private static boolean listsRemovedFiles(Table table) {
    return table.currentSnapshot().dataManifests(table.io()).stream()
        .anyMatch(ManifestFile::hasDeletedFiles);
  }

  private static boolean needsAppend(Table table) {
    Snapshot current = table.currentSnapshot();
    return !ProgressFormat.isIn(current.summary())
        || current.allManifests(table.io()).stream()
            .anyMatch(manifest -> !manifest.hasAddedFiles() && !manifest.hasExistingFiles());
  }
}
