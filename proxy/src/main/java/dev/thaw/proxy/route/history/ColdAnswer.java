package dev.thaw.proxy.route.history;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ColdBatches;
import java.util.concurrent.CompletableFuture;

/**
 * The final answer for a partition that the broker found out of range. A failure is an exception.
 */
public sealed interface ColdAnswer extends FetchPlan {
  /** Batches to send. {@code start} is the first offset that Thaw can serve. */
  record Records(ColdBatches read, LogBounds bounds, long start) implements ColdAnswer {
    /** Whether these are records that leave the consumer short of the partition's end. */
    public boolean isMidway() {
      return !read.gap() && read.nextOffset() < bounds.lastStable();
    }

    @Override
    public void release() {
      read.batches().release();
    }
  }

  /** Iceberg does not have the offset either, so the broker's out-of-range stands. */
  record KeepBrokerError() implements ColdAnswer {}

  /**
   * The leader has the offset, so the broker that refused it was a follower, or no longer leads.
   * Under a grant, it says that the broker must be asked after all.
   */
  record AskTheLeader() implements ColdAnswer {}

  /** Another writer's table lacks some of these offsets, and the broker may have them. */
  record LeaveToBroker(Range offsets) implements ColdAnswer {}

  /** A table topic has no more records. It may have more once {@code reloaded} completes. */
  record AtEnd(LogBounds bounds, long start, CompletableFuture<?> reloaded) implements ColdAnswer {}

  /** A table topic has no such offset. */
  record OutOfRange() implements ColdAnswer {}

  default void release() {}
}
