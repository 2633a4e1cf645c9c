package dev.thaw.storage.history;

import dev.thaw.storage.batch.Row;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.progress.Coverage;
import dev.thaw.storage.runs.Span;
import dev.thaw.storage.runs.Spans;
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
  private final Readers readers;
  private final Range range;
  private final long minTimestamp;
  private final Comparator<Found> order;
  private final PriorityQueue<Span> queue;
  private final CompletableFuture<Optional<Found>> result = new CompletableFuture<>();
  private @Nullable Found best;

  private TimeSearch(Readers readers, Range range, long minTimestamp, Comparator<Found> order) {
    this.readers = readers;
    this.range = range;
    this.minTimestamp = minTimestamp;
    this.order = order;
    this.queue = new PriorityQueue<>(Comparator.comparing(TimeSearch::promise, order));
  }

  static CompletableFuture<Optional<Found>> firstAtOrAfter(
      Readers readers, Spans spans, Range range, long timestamp) {
    return new TimeSearch(readers, range, timestamp, Found.LOWEST_OFFSET_FIRST).start(spans);
  }

  static CompletableFuture<Optional<Found>> greatest(Readers readers, Spans spans, Range range) {
    return new TimeSearch(readers, range, 0, Found.NEWEST_FIRST).start(spans);
  }

  private CompletableFuture<Optional<Found>> start(Spans spans) {
    enqueue(spans);
    step();
    return result;
  }

  private void step() {
    Span span = queue.poll();
    if (span == null || !beatsBest(promise(span))) {
      result.complete(Optional.ofNullable(best));
      return;
    }
    visit(span)
        .thenRunAsync(this::step, readers.cutters())
        .exceptionally(
            failure -> {
              result.completeExceptionally(failure);
              return null;
            });
  }

  private CompletableFuture<Void> visit(Span span) {
    if (span instanceof Span.Branch branch) {
      return branch.children().get().thenAccept(this::enqueue);
    }
    Span.Chunk chunk = (Span.Chunk) span;
    return readers.cache().acquire(chunk.run(), chunk.index()).thenAccept(this::scan);
  }

  private void enqueue(Spans spans) {
    for (Span span : spans.list()) {
      if (span.maxTimestamp() >= minTimestamp
          && span.last() >= range.from()
          && span.first() < range.to()) {
        queue.add(span);
      }
    }
  }

  private void scan(ByteBuf batches) {
    try {
      for (Row row : Row.parse(batches, range.from(), range.to())) {
        Found found = new Found(row.offset(), row.timestamp(), row.leaderEpoch());
        if (row.timestamp() >= minTimestamp && beatsBest(found)) {
          best = found;
        }
      }
    } finally {
      batches.release();
    }
  }

  private boolean beatsBest(Found found) {
    return best == null || order.compare(found, best) < 0;
  }

  /** The best record that a span could hold. */
  private static Found promise(Span span) {
    return new Found(span.first(), span.maxTimestamp(), Coverage.NO_EPOCH);
  }
}
