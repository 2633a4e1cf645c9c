package dev.thaw.storage.replay;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.BatchWriter;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import dev.thaw.storage.replay.settings.ReadOptions;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One read: collects batches from an offset on, up to a number of bytes. It finds the chunks at its
 * position with {@link OffsetTree#cover}, takes their batches, and repeats. It waits for storage
 * only until it has a batch, and then adds only what is cached. A reader that takes turns instead
 * waits for the one load of its turn, and ends there.
 *
 * <p>It runs on one thread at a time. Cached batches that can be sent as they are stay on the
 * current thread, which may be an event loop. All else continues on a worker.
 */
final class BatchReader {
  /** How many chunks without a record are passed in the search for an earlier batch. */
  private static final int MAX_LOOKS_BACK = 8;

  private final ReplayResources resources;
  private final OffsetTree tree;
  private final long end;
  private final ReadOptions options;
  private final ChunkLoader chunks;
  private final List<ByteBuf> taken = new ArrayList<>();
  private long position;
  private int room;
  private int leftInTurn;

  private long bytesPassed;

  /** The chunks at the position, if they are known without a search. */
  private OffsetTree.@Nullable Cover current;

  BatchReader(
      ReplayResources resources, OffsetTree tree, long from, long end, ReadOptions options) {
    this.resources = resources;
    this.tree = tree;
    this.position = from;
    this.end = end;
    this.options = options;
    this.chunks = new ChunkLoader(resources.cache, options);
    this.room = Math.max(1, options.maxBytes());
  }

  /**
   * @param endEpoch the leader epoch at the end, or -1 if unknown
   * @param mayCrossToEnd whether offsets between the last record and the end are known to be a gap
   */
  CompletableFuture<ColdBatches> read(int endEpoch, boolean mayCrossToEnd) {
    long from = position;
    return collect()
        .thenCompose(
            self -> {
              if (!taken.isEmpty()) {
                return completedFuture(reply(endEpoch, mayCrossToEnd));
              }
              if (!mayCrossToEnd) {
                throw unknownEnd();
              }
              return stretchEarlier(from, endEpoch, MAX_LOOKS_BACK)
                  // A file that cannot be read must not hold up offsets that it does not have.
                  .exceptionally(unreadable -> BatchBuffers.marker(end))
                  .thenApply(
                      batch -> new ColdBatches(resources.budget.copyOf(batch), end, true, false));
            });
  }

  /**
   * Returns the batches as they are, or none, and the offset up to which there is no other record.
   */
  CompletableFuture<ColdBatches> readWithoutStretching() {
    return collect().thenApply(self -> new ColdBatches(joined(), position, taken.isEmpty(), false));
  }

  static IllegalStateException unknownEnd() {
    return new IllegalStateException(
        "it is not known yet where the table's rows end, since its last files have not all been"
            + " read");
  }

  /** Goes on in the chunks that the last read of the same tree and style stopped inside. */
  void resume(OffsetTree.Cover unfinished) {
    current = unfinished;
  }

  Optional<OffsetTree.Cover> unfinished() {
    return Optional.ofNullable(current);
  }

  /** The planned size of the chunks that this read has reached the end of. */
  long bytesPassed() {
    return bytesPassed;
  }

  /**
   * Not every client can read a batch without records. If there is an earlier record, its batch is
   * stretched over the gap instead: clients skip what lies before the offset they asked for.
   */
  private CompletableFuture<ByteBuffer> stretchEarlier(long before, int endEpoch, int looks) {
    return tree.chunkBefore(before)
        .thenCompose(
            found ->
                found.isEmpty() || looks == 0
                    ? completedFuture(BatchBuffers.marker(end))
                    : stretchLastOf(found.get(), before, endEpoch, looks));
  }

  private CompletableFuture<ByteBuffer> stretchLastOf(
      OffsetNode.Chunk chunk, long before, int endEpoch, int looks) {
    ReadOptions all = new ReadOptions(Integer.MAX_VALUE, options.style(), 0);
    return new BatchReader(resources, tree, chunk.first(), Math.min(chunk.last() + 1, before), all)
        .collect()
        .thenCompose(
            reader -> {
              if (reader.taken.isEmpty()) {
                return stretchEarlier(chunk.first(), endEpoch, looks - 1);
              }
              ByteBuf tail = reader.taken.get(reader.taken.size() - 1);
              int last = BatchBuffers.last(tail);
              ByteBuffer batch =
                  BatchBuffers.canStretch(tail, last, end)
                      ? BatchBuffers.stretched(tail, last, end, endEpoch)
                      : BatchBuffers.marker(end);
              reader.taken.forEach(ByteBuf::release);
              return completedFuture(batch);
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
    while (position < end
        && room > 0
        && (taken.isEmpty() || !options.takesTurns() || leftInTurn > 0)) {
      // Chunks that have left the cache are searched for again, since their plan may have changed.
      CompletableFuture<OffsetTree.Cover> cover =
          current != null && chunks.isLoaded(current)
              ? completedFuture(current)
              : tree.cover(position).thenApply(found -> found.readWith(options));
      boolean isLoaded = isReady(cover) && chunks.isLoaded(cover.join());
      if (!isLoaded && !taken.isEmpty() && !options.takesTurns()) {
        break;
      }
      CompletableFuture<PinnedChunks> next =
          isLoaded ? pin(cover.join()) : cover.thenComposeAsync(this::pin, resources.workers);
      if (!isLoaded
          || !isReady(next)
          || !(next.join().chunks().isEmpty() || isSendable(next.join()))) {
        return next.thenAcceptAsync(this::take, resources.workers)
            // This also runs if the workers' queue was full.
            .whenComplete((done, failure) -> next.thenAccept(PinnedChunks::close))
            .handle((done, failure) -> failure == null ? fill() : endAt(failure))
            .thenCompose(rest -> rest);
      }
      try (PinnedChunks pinned = next.join()) {
        take(pinned);
      }
    }
    return completedFuture(this);
  }

  /**
   * The batches before a chunk that cannot be read are still sent. The next read meets the failure.
   */
  private CompletableFuture<BatchReader> endAt(Throwable failure) {
    current = null;
    return taken.isEmpty() ? failedFuture(failure) : completedFuture(this);
  }

  private static boolean isReady(CompletableFuture<?> future) {
    return future.isDone() && !future.isCompletedExceptionally();
  }

  private CompletableFuture<PinnedChunks> pin(OffsetTree.Cover cover) {
    if (options.takesTurns() && taken.isEmpty()) {
      leftInTurn = chunks.turnLength(cover, position);
      chunks.prefetch(cover, position);
    }
    current = cover;
    return PinnedChunks.of(cover, position, end, chunks::acquire);
  }

  /**
   * Whether the batches can be sent as they are, which costs less than a change of threads. Only a
   * reply's first batch may begin before the position.
   */
  private boolean isSendable(PinnedChunks pinned) {
    List<OffsetNode.Chunk> held = pinned.chunks();
    return held.size() == 1
        && held.get(0).last() < pinned.end()
        && (taken.isEmpty() || held.get(0).first() == position);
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
    leftInTurn--;
    current = position < pinned.end() ? current : null;
    for (OffsetNode.Chunk chunk : pinned.chunks()) {
      if (chunk.last() < position) {
        resources.cache.markFullyRead(chunk.run(), chunk.index());
        bytesPassed += chunk.run().bytes(chunk.index());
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
    BatchWriter writer = new BatchWriter(0).use(options.style());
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

  private ColdBatches reply(int endEpoch, boolean mayCrossToEnd) {
    ByteBuf tail = taken.get(taken.size() - 1);
    int last = BatchBuffers.last(tail);
    long next = BatchBuffers.lastOffset(tail, last) + 1;
    if (mayCrossToEnd
        && position >= end
        && next < end
        && BatchBuffers.canStretch(tail, last, end)) {
      taken.set(taken.size() - 1, tail.slice(0, last));
      taken.add(resources.budget.copyOf(BatchBuffers.stretched(tail, last, end, endEpoch)));
      next = end;
    }
    return new ColdBatches(joined(), next, false, current != null);
  }

  private ByteBuf joined() {
    return taken.size() == 1
        ? taken.get(0)
        : ByteBufAllocator.DEFAULT
            .compositeDirectBuffer(Integer.MAX_VALUE)
            .addComponents(true, taken);
  }
}
