package dev.thaw.storage.replay;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.BatchWriter;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One read. It waits for storage only until it has something, then takes what else is at hand. */
final class BatchReader {
  private final ReplayResources resources;
  private final OffsetTree spans;
  private final long end;
  private final List<ByteBuf> parts = new ArrayList<>();
  private long position;
  private int room;

  private BatchReader(
      ReplayResources resources, OffsetTree spans, long from, long end, int maxBytes) {
    this.resources = resources;
    this.spans = spans;
    this.position = from;
    this.end = end;
    this.room = Math.max(1, maxBytes);
  }

  static CompletableFuture<ColdBatches> read(
      ReplayResources resources,
      OffsetTree spans,
      long from,
      long end,
      int endEpoch,
      int maxBytes) {
    return new BatchReader(resources, spans, from, end, maxBytes)
        .run()
        .thenCompose(
            reader ->
                reader.parts.isEmpty()
                    ? acrossGap(resources, spans, from, end, endEpoch)
                    : completedFuture(reader.slice(endEpoch)));
  }

  /**
   * Not every client can read a batch without records. So where there is an earlier record, its
   * batch is stretched over the gap: clients skip what lies before the offset they asked for.
   */
  private static CompletableFuture<ColdBatches> acrossGap(
      ReplayResources resources, OffsetTree spans, long from, long end, int endEpoch) {
    long earlier =
        spans.list().stream()
            .mapToLong(OffsetNode::last)
            .filter(last -> last < from)
            .max()
            .orElse(-1);
    return new BatchReader(resources, spans, Math.max(earlier, 0), earlier + 1, 1)
        .run()
        .thenApply(
            reader -> {
              ByteBuf last = reader.parts.isEmpty() ? null : reader.parts.get(0);
              ByteBuffer batch =
                  last != null && BatchBuffers.canStretch(last, 0, end)
                      ? BatchBuffers.stretched(last, 0, end, endEpoch)
                      : BatchBuffers.marker(end);
              reader.parts.forEach(ByteBuf::release);
              return new ColdBatches(resources.budget.copyOf(batch), end, true);
            });
  }

  private CompletableFuture<BatchReader> run() {
    return fill()
        .whenComplete(
            (reader, failure) -> {
              if (failure != null) {
                parts.forEach(ByteBuf::release);
              }
            });
  }

  private CompletableFuture<BatchReader> fill() {
    return completedFuture(this)
        .thenCompose(
            self -> {
              while (position < end && room > 0) {
                CompletableFuture<PinnedChunks> window =
                    PinnedChunks.open(resources.cache, spans, position, end);
                boolean atHand = window.isDone() && !window.isCompletedExceptionally();
                // Slicing costs less than a change of threads. Framing is no work for an event
                // loop.
                if (atHand && (window.join().chunks().isEmpty() || canSlice(window.join()))) {
                  try (PinnedChunks open = window.join()) {
                    take(open);
                  }
                } else if (atHand || parts.isEmpty()) {
                  return window
                      .thenAcceptAsync(this::take, resources.workers)
                      // Also if the cutters' queue was full.
                      .whenComplete((taken, failure) -> window.thenAccept(PinnedChunks::close))
                      .thenCompose(taken -> fill());
                } else {
                  // The next read finds it cached, or meets its failure.
                  window.thenAccept(PinnedChunks::close);
                  break;
                }
              }
              return completedFuture(this);
            });
  }

  /** Only a reply's first batch may begin before the position. */
  private boolean canSlice(PinnedChunks window) {
    return window.isRestOfOneChunk()
        && (parts.isEmpty() || window.chunks().get(0).first() == position);
  }

  private void take(PinnedChunks window) {
    if (canSlice(window)) {
      ByteBuf chunk = window.batches().get(0);
      int start = BatchBuffers.find(chunk, position);
      if (start == chunk.writerIndex()) {
        position = window.end();
      } else {
        add(chunk.retainedSlice(start, chunk.writerIndex() - start), window.end());
      }
    } else {
      reframe(window);
    }
    for (OffsetNode.Chunk chunk : window.chunks()) {
      if (chunk.last() < position) {
        resources.cache.readThrough(chunk.run(), chunk.index());
      }
    }
  }

  /** The slow way, where chunks overlap or the range ends inside one. */
  private void reframe(PinnedChunks window) {
    List<KafkaRecord> rows = window.merged();
    if (rows.isEmpty()) {
      position = window.end();
      return;
    }
    BatchWriter writer = new BatchWriter(0);
    rows.forEach(writer::append);
    add(resources.budget.copyOf(writer.finish()), window.end());
  }

  /** Keeps as many of the batches as fit. After all of them, the read stands at {@code after}. */
  private void add(ByteBuf batches, long after) {
    int size = BatchBuffers.fittingOfWhole(batches, room, parts.isEmpty());
    if (size == 0) {
      batches.release();
      room = 0;
      return;
    }
    ByteBuf part = batches.slice(0, size);
    parts.add(part);
    boolean whole = size == batches.readableBytes();
    position = whole ? after : BatchBuffers.lastOffset(part, BatchBuffers.last(part)) + 1;
    room = whole ? room - size : 0;
  }

  private ColdBatches slice(int endEpoch) {
    ByteBuf part = parts.get(parts.size() - 1);
    int last = BatchBuffers.last(part);
    long next = BatchBuffers.lastOffset(part, last) + 1;
    if (position >= end && next < end && BatchBuffers.canStretch(part, last, end)) {
      parts.set(parts.size() - 1, part.slice(0, last));
      parts.add(resources.budget.copyOf(BatchBuffers.stretched(part, last, end, endEpoch)));
      next = end;
    }
    CompositeByteBuf batches = ByteBufAllocator.DEFAULT.compositeDirectBuffer(Integer.MAX_VALUE);
    return new ColdBatches(batches.addComponents(true, parts), next, false);
  }
}
