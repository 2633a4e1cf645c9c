package dev.thaw.storage.archive.maintain;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.thaw.storage.table.index.IndexedFile;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;

/** Chooses the small files to merge. Plain logic. */
final class CompactionPlanner {
  private static final int MIN_FILES = 10;
  private static final int MAX_FILES = 500;

  /** Below this a file costs the same to rewrite, whatever its size. */
  private static final long MIN_WEIGHT = 64 << 10;

  /** A part of the table that has had no rows for this long, while others had, is complete. */
  private static final long COMPLETE_AFTER_MS = Duration.ofDays(1).toMillis();

  private CompactionPlanner() {}

  /**
   * Runs of one Kafka partition's files, each in offset order, that are to become one file each.
   */
  static List<List<IndexedFile>> runs(List<IndexedFile> files, long fileSize) {
    long latest = lastArchived(files);
    List<List<IndexedFile>> runs = new ArrayList<>();
    files.stream()
        .filter(file -> file.partitions().isSingle())
        .sorted(IndexedFile.BY_OFFSET)
        .collect(groupingBy(file -> lane(file.file()), LinkedHashMap::new, toList()))
        .values()
        .forEach(
            lane -> addRuns(lane, fileSize, latest - lastArchived(lane) > COMPLETE_AFTER_MS, runs));
    return runs;
  }

  private static void addRuns(
      List<IndexedFile> lane, long fileSize, boolean complete, List<List<IndexedFile>> runs) {
    int from = 0;
    while (from < lane.size()) {
      int to = from;
      long bytes = 0;
      while (to < lane.size()
          && to - from < MAX_FILES
          && size(lane.get(to)) < fileSize / 4 * 3
          && bytes + size(lane.get(to)) <= fileSize
          && (to == from || lane.get(to - 1).offsets().max() < lane.get(to).offsets().min())) {
        bytes += size(lane.get(to++));
      }
      List<IndexedFile> run = lane.subList(from, to);
      boolean canGrow = to == lane.size() && !complete;
      if (canGrow ? isWorthIt(run) : run.size() > 1) {
        runs.add(run);
        from = to;
      } else {
        from++;
      }
    }
  }

  /**
   * A file is merged only into one of three times its size, so a row is rewritten a few times at
   * most.
   */
  private static boolean isWorthIt(List<IndexedFile> run) {
    LongSummaryStatistics weights =
        run.stream().mapToLong(file -> Math.max(MIN_WEIGHT, size(file))).summaryStatistics();
    return run.size() >= MIN_FILES && 3 * weights.getMax() <= weights.getSum();
  }

  /** The values one by one, since a partition's own equals compares bytes by identity. */
  private static List<Optional<Object>> lane(DataFile file) {
    return Stream.concat(
            Stream.of(file.specId()),
            IntStream.range(0, file.partition().size())
                .mapToObj(i -> file.partition().get(i, Object.class)))
        .map(Optional::<Object>ofNullable)
        .toList();
  }

  private static long lastArchived(List<IndexedFile> files) {
    return files.stream().mapToLong(file -> file.archivedAt().max()).max().orElse(0);
  }

  private static long size(IndexedFile file) {
    return file.file().fileSizeInBytes();
  }
}
