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
 * Finds the best record by time. Timestamps are in no order, so it opens the node whose statistics
 * promise most, until no node could beat the record that it has.
 */
final class TimeSearch {
  private final ReplayResources resources;
  private final Range range;
  private final long minTimestamp;
  private final Comparator<OffsetAndTimestamp> order;
  private final PriorityQueue<OffsetNode> queue;
  private final CompletableFuture<Optional<OffsetAndTimestamp>> result = new CompletableFuture<>();
  private @Nullable OffsetAndTimestamp best;

  TimeSearch(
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

  CompletableFuture<Optional<OffsetAndTimestamp>> find(OffsetTree tree) {
    enqueue(tree);
    step();
    return result;
  }

  private void step() {
    OffsetNode node = queue.poll();
    if (node == null || !beatsBest(promise(node))) {
      result.complete(Optional.ofNullable(best));
      return;
    }
    visit(node)
        .thenRunAsync(this::step, resources.workers)
        .exceptionally(
            failure -> {
              result.completeExceptionally(failure);
              return null;
            });
  }

  private CompletableFuture<Void> visit(OffsetNode node) {
    if (node instanceof OffsetNode.Branch branch) {
      return branch.children().get().thenAccept(this::enqueue);
    }
    OffsetNode.Chunk chunk = (OffsetNode.Chunk) node;
    return resources.cache.acquire(chunk.run(), chunk.index(), 0).thenAccept(this::scan);
  }

  private void enqueue(OffsetTree tree) {
    for (OffsetNode node : tree.list()) {
      if (node.maxTimestamp() >= minTimestamp
          && node.last() >= range.from()
          && node.first() < range.to()) {
        queue.add(node);
      }
    }
  }

  private void scan(ByteBuf batches) {
    try {
      for (KafkaRecord record : KafkaRecord.parse(batches, range.from(), range.to())) {
        OffsetAndTimestamp found =
            new OffsetAndTimestamp(record.offset(), record.timestamp(), record.leaderEpoch());
        if (record.timestamp() >= minTimestamp && beatsBest(found)) {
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

  /** Returns the best record that a node could hold. */
  private static OffsetAndTimestamp promise(OffsetNode node) {
    return new OffsetAndTimestamp(node.first(), node.maxTimestamp(), OffsetCoverage.NO_EPOCH);
  }
}
