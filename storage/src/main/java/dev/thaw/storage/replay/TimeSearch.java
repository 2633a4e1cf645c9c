package dev.thaw.storage.replay;

import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import io.netty.buffer.ByteBuf;
import java.util.Comparator;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Finds the best record by time. Timestamps are in no order, so it opens the span whose statistics
 * promise most, until none could beat what it has.
 */
final class TimeSearch {
  private final ReplayResources resources;
  private final Range range;
  private final long minTimestamp;
  private final Comparator<OffsetAndTimestamp> order;
  private final PriorityQueue<OffsetNode> queue;
  private final CompletableFuture<Optional<OffsetAndTimestamp>> result = new CompletableFuture<>();
  private @Nullable OffsetAndTimestamp best;

  private TimeSearch(
      ReplayResources resources,
      Range range,
      long minTimestamp,
      Comparator<OffsetAndTimestamp> order) {
    this.resources = resources;
    this.range = range;
    this.minTimestamp = minTimestamp;
    this.order = order;
    this.queue = new PriorityQueue<>(Comparator.comparing(TimeSearch::promise, order));
  }

  static CompletableFuture<Optional<OffsetAndTimestamp>> firstAtOrAfter(
      ReplayResources resources, OffsetTree spans, Range range, long timestamp) {
    return new TimeSearch(resources, range, timestamp, OffsetAndTimestamp.LOWEST_OFFSET_FIRST)
        .start(spans);
  }

  static CompletableFuture<Optional<OffsetAndTimestamp>> greatest(
      ReplayResources resources, OffsetTree spans, Range range) {
    return new TimeSearch(resources, range, 0, OffsetAndTimestamp.NEWEST_FIRST).start(spans);
  }

  private CompletableFuture<Optional<OffsetAndTimestamp>> start(OffsetTree spans) {
    enqueue(spans);
    step();
    return result;
  }

  private void step() {
    OffsetNode span = queue.poll();
    if (span == null || !beatsBest(promise(span))) {
      result.complete(Optional.ofNullable(best));
      return;
    }
    visit(span)
        .thenRunAsync(this::step, resources.workers)
        .exceptionally(
            failure -> {
              result.completeExceptionally(failure);
              return null;
            });
  }

  private CompletableFuture<Void> visit(OffsetNode span) {
    if (span instanceof OffsetNode.Branch branch) {
      return branch.children().get().thenAccept(this::enqueue);
    }
    OffsetNode.Chunk chunk = (OffsetNode.Chunk) span;
    return resources.cache.acquire(chunk.run(), chunk.index()).thenAccept(this::scan);
  }

  private void enqueue(OffsetTree spans) {
    for (OffsetNode span : spans.list()) {
      if (span.maxTimestamp() >= minTimestamp
          && span.last() >= range.from()
          && span.first() < range.to()) {
        queue.add(span);
      }
    }
  }

  private void scan(ByteBuf batches) {
    try {
      for (KafkaRecord row : KafkaRecord.parse(batches, range.from(), range.to())) {
        OffsetAndTimestamp found =
            new OffsetAndTimestamp(row.offset(), row.timestamp(), row.leaderEpoch());
        if (row.timestamp() >= minTimestamp && beatsBest(found)) {
          best = found;
        }
      }
    } finally {
      batches.release();
    }
  }

  private boolean beatsBest(OffsetAndTimestamp found) {
    return best == null || order.compare(found, best) < 0;
  }

  /** The best record that a span could hold. */
  private static OffsetAndTimestamp promise(OffsetNode span) {
    return new OffsetAndTimestamp(span.first(), span.maxTimestamp(), OffsetCoverage.NO_EPOCH);
  }
}
