package dev.thaw.storage.archive.latest;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.maintain.SnapshotFiles;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.latest.LatestWriter;
import dev.thaw.storage.latest.LiveFiles;
import dev.thaw.storage.latest.LiveFiles.LiveFile;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * One commit that keeps latest rows quick to query. A data file is rewritten once half its rows are
 * dead, so each change pays for one more copied row at most. Small files are merged in tiers, and
 * so are delete files.
 */
final class LatestCompaction {
  private static final int FILES_PER_TIER = 8;

  /** A merge must be this many times its largest file, so that each row is merged only seldom. */
  private static final int MIN_GROWTH = 3;

  private final LatestTable table;
  private final LiveFiles files;
  private final LatestState state;
  private final long fileSize;

  LatestCompaction(LatestTable table, LiveFiles files, LatestState state, long fileSize) {
    this.table = table;
    this.files = files;
    this.state = state;
    this.fileSize = fileSize;
  }

  /** Returns whether it found something to do. */
  boolean run(Runnable checkStop) {
    Table iceberg = table.iceberg();
    Snapshot base = iceberg.currentSnapshot();
    List<LiveFile> rewritten = dataFiles();
    List<LiveFile> kept = files.all().stream().filter(file -> !rewritten.contains(file)).toList();
    List<DeleteFile> merged = deleteFiles(kept);
    if (rewritten.isEmpty() && merged.isEmpty()) {
      return false;
    }
    List<DataFile> added;
    try (LatestWriter out = new LatestWriter(iceberg, iceberg.schema(), fileSize)) {
      for (LiveFile file : rewritten) {
        checkStop.run();
        out.copy(file);
      }
      added = out.finish();
    }
    List<DeleteFile> deletes = merge(merged, kept);
    Function<Table, SnapshotUpdate<?>> update =
        staged -> {
          RewriteFiles rewrite = staged.newRewrite().validateFromSnapshot(base.snapshotId());
          rewritten.forEach(file -> rewrite.deleteFile(file.file().file()));
          merged.forEach(rewrite::deleteFile);
          added.forEach(rewrite::addFile);
          deletes.forEach(rewrite::addFile);
          return rewrite;
        };
    List<ContentFile<?>> written = new ArrayList<>(added);
    written.addAll(deletes);
    table.commit(
        () ->
            Optional.of(
                    new LatestTable.Commit(
                        state.inNextRound(), written, update, UnaryOperator.identity()))
                .filter(commit -> base.equals(iceberg.currentSnapshot())));
    return true;
  }

  private List<LiveFile> dataFiles() {
    Map<Boolean, List<LiveFile>> byWaste =
        files.all().stream().collect(Collectors.partitioningBy(this::isWasteful));
    List<LiveFile> small =
        requireNonNull(byWaste.get(false)).stream()
            .filter(file -> file.file().file().fileSizeInBytes() < fileSize / 4)
            .toList();
    List<LiveFile> chosen = new ArrayList<>();
    long bytes = 0;
    for (LiveFile file : requireNonNull(byWaste.get(true))) {
      // A larger commit would keep the next round waiting.
      if (bytes < 2 * fileSize) {
        chosen.add(file);
        bytes += file.file().file().fileSizeInBytes();
      }
    }
    chosen.addAll(tier(small, LiveFile::liveRows));
    return chosen;
  }

  private boolean isWasteful(LiveFile file) {
    return 2 * file.liveRows() <= file.rows()
        || (!file.dead().isEmpty() && file.file().file().dataSequenceNumber() <= state.purge());
  }

  /** A delete file also names rows of data files that have gone, which only slow readers down. */
  private List<DeleteFile> deleteFiles(List<LiveFile> kept) {
    List<DeleteFile> all = SnapshotFiles.deleteFiles(table.iceberg());
    long needed = kept.stream().mapToLong(file -> file.dead().getLongCardinality()).sum();
    return all.stream().mapToLong(DeleteFile::recordCount).sum() > 2 * needed
        ? all
        : tier(all, DeleteFile::recordCount);
  }

  private List<DeleteFile> merge(List<DeleteFile> merged, List<LiveFile> kept) {
    Set<String> locations = merged.stream().map(DeleteFile::location).collect(toSet());
    GenericReader reader = new GenericReader(table.iceberg());
    Map<String, RoaringBitmap> positions = new HashMap<>();
    for (LiveFile file : kept) {
      List<DeleteFile> applying =
          file.file().deletes().stream().filter(it -> locations.contains(it.location())).toList();
      positions.put(
          file.file().location(),
          applying.size() == file.file().deletes().size()
              ? file.dead()
              : reader.deletedRows(file.file().withDeletes(applying), new Range(0, file.rows())));
    }
    return LatestWriter.deletes(table.iceberg(), positions);
  }

  /** Returns the most of the smallest files that are worth merging, or none. */
  private static <F> List<F> tier(List<F> files, ToLongFunction<F> size) {
    List<F> sorted = files.stream().sorted(comparingLong(size)).toList();
    int count = 0;
    long total = 0;
    for (int i = 0; i < sorted.size(); i++) {
      total += size.applyAsLong(sorted.get(i));
      if (i + 1 >= FILES_PER_TIER && total >= MIN_GROWTH * size.applyAsLong(sorted.get(i))) {
        count = i + 1;
      }
    }
    return sorted.subList(0, count);
  }
}
