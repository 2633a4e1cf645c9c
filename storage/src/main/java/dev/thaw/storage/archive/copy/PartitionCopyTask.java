package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.MissingRowsPolicy;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * The offsets of one partition that are to be read next. It does no I/O.
 *
 * @param before the coverage that the table has now
 * @param base that coverage with the changes that need no reading: a hole, or accepted missing rows
 */
public record PartitionCopyTask(
    int partition, Optional<OffsetCoverage> before, OffsetCoverage base, Range offsets) {

  /** Goes on from the archive end, up to {@code target}. */
  public static PartitionCopyTask resume(
      int partition,
      Optional<OffsetCoverage> before,
      long logStart,
      long target,
      MissingRowsPolicy missing) {
    OffsetCoverage base = base(before, logStart, missing);
    return new PartitionCopyTask(
        partition, before, base, new Range(base.end(), Math.max(base.end(), target)));
  }

  static OffsetCoverage base(
      Optional<OffsetCoverage> before, long logStart, MissingRowsPolicy missing) {
    // The table knows every partition that is older than itself, so any other began at 0.
    OffsetCoverage base = before.orElse(OffsetCoverage.startingAt(0));
    if (missing == MissingRowsPolicy.ACCEPT) {
      base = base.withUnverified(List.of());
    }
    return base.end() < logStart ? base.withHoleUpTo(logStart) : base;
  }

  /** Reads again what Kafka still has of the first unverified range. */
  static Optional<PartitionCopyTask> restore(int partition, OffsetCoverage before, long logStart) {
    return before.unverified().stream()
        .filter(range -> range.to() > logStart)
        .findFirst()
        .map(range -> new Range(Math.max(range.from(), logStart), range.to()))
        .map(offsets -> new PartitionCopyTask(partition, Optional.of(before), before, offsets));
  }

  public boolean hasWork() {
    return offsets.from() < offsets.to() || !before.equals(Optional.of(base));
  }

  /** The epoch to seek with, so that the broker notices a truncation. */
  int epoch() {
    return offsets.from() == base.end() ? base.epoch() : OffsetCoverage.NO_EPOCH;
  }

  OffsetAndMetadata start() {
    return TopicReader.position(offsets.from(), epoch());
  }

  /**
   * The coverage once everything up to {@code position} has been read.
   *
   * @param lastRow the last offset that was written as a row, or -1
   */
  public OffsetCoverage after(long position, int epoch, long lastRow) {
    long rowsEnd = Math.max(base.rowsEnd(), lastRow + 1);
    if (offsets.from() == base.end()) {
      return base.advancedTo(position, epoch, rowsEnd);
    }
    List<Range> left =
        base.unverified().stream()
            .flatMap(
                range ->
                    range.contains(offsets.from())
                        ? Stream.of(
                            new Range(range.from(), offsets.from()),
                            new Range(position, range.to()))
                        : Stream.of(range))
            .filter(range -> range.from() < range.to())
            .toList();
    return base.advancedTo(base.end(), base.epoch(), rowsEnd).withUnverified(left);
  }
}
