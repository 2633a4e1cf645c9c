package dev.thaw.storage.table.plan;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.offsets.FileOffsets;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * What is kept of a block: the files from {@code from} up to {@code to} of one manifest, counting
 * only those that may have rows of the topic. It is all that stays in memory of files that nobody
 * reads, and it is stored as it is.
 *
 * @param spans four numbers for each partition that some file is known to have, in its order: the
 *     partition, the least and the greatest offset, and the greatest timestamp
 * @param unknown bounds the files whose offsets are not known yet. Files of other partitions are
 *     kept apart, since their offsets may lie far away.
 * @param commits bounds the sequence numbers of the files that need a survey, done or not
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record BlockSummary(
    int from, int to, long[] spans, List<RowBounds> unknown, ColumnBounds commits, Totals totals) {
  private static final int FIELDS = 4;
  private static final int MAX_UNKNOWN = 64;

  /**
   * @param toSurvey the files whose statistics do not tell their offsets
   * @param surveyed those of them that this summary has the offsets of
   */
  record Totals(
      long bytes, long rows, long storedOnce, long unplaced, int toSurvey, int surveyed) {}

  static BlockSummary of(
      int from, List<IndexedFile> files, Function<IndexedFile, Optional<FileOffsets>> offsetsOf) {
    Map<Integer, RowBounds> known = new TreeMap<>();
    Map<ColumnBounds, RowBounds> unknown = new HashMap<>();
    LongSummaryStatistics commits = new LongSummaryStatistics();
    long unplaced = 0;
    int missing = 0;
    for (IndexedFile file : files) {
      if (FileOffsets.ofStatistics(file).isEmpty()) {
        commits.accept(requireNonNullElse(file.file().fileSequenceNumber(), 0L));
      }
      FileOffsets offsets = offsetsOf.apply(file).orElse(null);
      if (offsets == null) {
        RowBounds rows = RowBounds.of(file);
        boolean hasRoom = unknown.size() < MAX_UNKNOWN || unknown.containsKey(rows.partitions());
        unknown.merge(hasRoom ? rows.partitions() : ColumnBounds.UNKNOWN, rows, RowBounds::with);
        missing++;
      } else {
        offsets.forEach(
            file,
            any -> true,
            (partition, rows) ->
                known.merge(partition, RowBounds.of(partition, rows), RowBounds::with));
        unplaced += offsets.unplaced();
      }
    }
    int toSurvey = (int) commits.getCount();
    return new BlockSummary(
        from,
        from + files.size(),
        known.values().stream()
            .flatMapToLong(
                span ->
                    LongStream.of(
                        span.partitions().min(),
                        span.offsets().min(),
                        span.offsets().max(),
                        span.maxTimestamp()))
            .toArray(),
        unknown.values().stream().filter(rows -> !rows.isEmpty()).toList(),
        new ColumnBounds(commits.getMin(), commits.getMax()),
        new Totals(
            files.stream().mapToLong(file -> file.file().fileSizeInBytes()).sum(),
            files.stream().mapToLong(file -> file.file().recordCount()).sum(),
            files.stream().mapToLong(file -> Math.max(0, file.storedOnce())).sum(),
            unplaced,
            toSurvey,
            toSurvey - missing));
  }

  /** Bounds the block's rows of a partition. The result is empty if it has none. */
  RowBounds of(int partition) {
    RowBounds found =
        unknown.stream()
            .filter(rows -> rows.mayHold(partition))
            .reduce(RowBounds.EMPTY, RowBounds::with);
    int low = 0;
    int high = spans.length / FIELDS;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (spans[middle * FIELDS] < partition) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    int at = low * FIELDS;
    return at < spans.length && spans[at] == partition
        ? found.with(
            new RowBounds(
                new ColumnBounds(partition, partition),
                new ColumnBounds(spans[at + 1], spans[at + 2]),
                spans[at + 3]))
        : found;
  }

  /** Widens each partition's bounds by the offsets that this block is known to have. */
  void addKnownTo(Map<Integer, ColumnBounds> offsets) {
    for (int at = 0; at < spans.length; at += FIELDS) {
      offsets.merge(
          (int) spans[at], new ColumnBounds(spans[at + 1], spans[at + 2]), ColumnBounds::enclosing);
    }
  }
}
