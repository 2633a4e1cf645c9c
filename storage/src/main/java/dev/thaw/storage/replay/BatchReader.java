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

/**
 * One read: collects batches from an offset on, up to a number of bytes. It asks {@link
 * PinnedChunks#open} for the chunks at its position, takes their batches, and repeats. It waits for
 * storage only until it has a batch, and then adds only what is cached.
 *
 * <p>It runs on one thread at a time. Batches that can be sent as they are stay on the current
 * thread, which may be an event loop. Waits and merges continue on a worker.
 */
final class BatchReader {
  private final ReplayResources resources;
  private final OffsetTree tree;
  private final long end;
  private final List<ByteBuf> taken = new ArrayList<>();
  private long position;
  private int room;

  BatchReader(ReplayResources resources, OffsetTree tree, long from, long end, int maxBytes) {
    this.resources = resources;
    this.tree = tree;
    this.position = from;
    this.end = end;
    this.room = Math.max(1, maxBytes);
  }

  /** {@code endEpoch} is the leader epoch at the end, or -1 if unknown. */
  CompletableFuture<ColdBatches> read(int endEpoch) {
    long from = position;
    return collect()
        .thenCompose(
            self -> taken.isEmpty() ? acrossGap(from, endEpoch) : completedFuture(reply(endEpoch)));
  }

  /**
   * Not every client can read a batch without records. If there is an earlier record, its batch is
   * stretched over the gap instead: clients skip what lies before the offset they asked for.
   */
  private CompletableFuture<ColdBatches> acrossGap(long from, int endEpoch) {
    long earlier =
        tree.list().stream()
            .mapToLong(OffsetNode::last)
            .filter(last -> last < from)
            .max()
            .orElse(-1);
    return new BatchReader(resources, tree, Math.max(earlier, 0), earlier + 1, 1)
        .collect()
        .thenApply(
            reader -> {
              ByteBuf last = reader.taken.isEmpty() ? null : reader.taken.get(0);
              ByteBuffer batch =
                  last != null && BatchBuffers.canStretch(last, 0, end)
                      ? BatchBuffers.stretched(last, 0, end, endEpoch)
                      : BatchBuffers.marker(end);
              reader.taken.forEach(ByteBuf::release);
              return new ColdBatches(resources.budget.copyOf(batch), end, true);
            });
  }

  private CompletableFuture<BatchReader> collect() {
    return completedFuture(this)
        .thenCompose(BatchReader::fill)
        .whenComplete(
            (reader, failure) -> {
              if (failure != null) {
                taken.forEach(ByteBuf::release);
              }
            });
  }

  private CompletableFuture<BatchReader> fill() {
    while (position < end && room > 0) {
      CompletableFuture<PinnedChunks> next =
          PinnedChunks.open(resources.cache, tree, position, end);
      boolean cached = next.isDone() && !next.isCompletedExceptionally();
      if (cached && (next.join().chunks().isEmpty() || isSendable(next.join()))) {
        try (PinnedChunks pinned = next.join()) {
          take(pinned);
        }
      } else if (cached || taken.isEmpty()) {
        return next.thenAcceptAsync(this::take, resources.workers)
            // This also runs if the workers' queue was full.
            .whenComplete((done, failure) -> next.thenAccept(PinnedChunks::close))
            .thenCompose(done -> fill());
      } else {
        // The next read finds these chunks cached, or meets their failure.
        next.thenAccept(PinnedChunks::close);
        break;
      }
    }
    return completedFuture(this);
  }

  /**
   * Whether the batches can be sent as they are, which costs less than a change of threads. Only a
   * reply's first batch may begin before the position.
   */
  private boolean isSendable(PinnedChunks pinned) {
    List<OffsetNode.Chunk> chunks = pinned.chunks();
    return chunks.size() == 1
        && chunks.get(0).last() < pinned.end()
        && (taken.isEmpty() || chunks.get(0).first() == position);
  }

  private void take(PinnedChunks pinned) {
    if (isSendable(pinned)) {
      ByteBuf chunk = pinned.batches().get(0);
      int start = BatchBuffers.find(chunk, position);
      if (start == chunk.writerIndex()) {
        position = pinned.end();
      } else {
        add(chunk.retainedSlice(start, chunk.writerIndex() - start), pinned.end());
      }
    } else {
      reframe(pinned);
    }
    for (OffsetNode.Chunk chunk : pinned.chunks()) {
      if (chunk.last() < position) {
        resources.cache.markFullyRead(chunk.run(), chunk.index());
      }
    }
  }

  /** Frames the records anew, because chunks overlap or the range ends inside one. */
  private void reframe(PinnedChunks pinned) {
    List<KafkaRecord> records = pinned.merged();
    if (records.isEmpty()) {
      position = pinned.end();
      return;
    }
    BatchWriter writer = new BatchWriter(0);
    records.forEach(writer::append);
    add(resources.budget.copyOf(writer.finish()), pinned.end());
  }

  /** Keeps as many of the batches as fit. If all fit, the position moves to {@code after}. */
  private void add(ByteBuf batches, long after) {
    int size = BatchBuffers.fittingOfWhole(batches, room, taken.isEmpty());
    if (size == 0) {
      batches.release();
      room = 0;
      return;
    }
    ByteBuf fitting = batches.slice(0, size);
    taken.add(fitting);
    boolean whole = size == batches.readableBytes();
    position = whole ? after : BatchBuffers.lastOffset(fitting, BatchBuffers.last(fitting)) + 1;
    room = whole ? room - size : 0;
  }

  private ColdBatches reply(int endEpoch) {
    ByteBuf tail = taken.get(taken.size() - 1);
    int last = BatchBuffers.last(tail);
    long next = BatchBuffers.lastOffset(tail, last) + 1;
    if (position >= end && next < end && BatchBuffers.canStretch(tail, last, end)) {
      taken.set(taken.size() - 1, tail.slice(0, last));
      taken.add(resources.budget.copyOf(BatchBuffers.stretched(tail, last, end, endEpoch)));
      next = end;
    }
    CompositeByteBuf batches = ByteBufAllocator.DEFAULT.compositeDirectBuffer(Integer.MAX_VALUE);
    return new ColdBatches(batches.addComponents(true, taken), next, false);
  }
}
