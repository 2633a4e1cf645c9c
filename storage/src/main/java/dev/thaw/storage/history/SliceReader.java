package dev.thaw.storage.history;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.batch.BatchWriter;
import dev.thaw.storage.batch.Batches;
import dev.thaw.storage.batch.Row;
import dev.thaw.storage.runs.Span;
import dev.thaw.storage.runs.Spans;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One read. It waits for storage only until it has something, then takes what else is at hand. */
final class SliceReader {
  private final Readers readers;
  private final Spans spans;
  private final long end;
  private final List<ByteBuf> parts = new ArrayList<>();
  private long position;
  private int room;

  private SliceReader(Readers readers, Spans spans, long from, long end, int maxBytes) {
    this.readers = readers;
    this.spans = spans;
    this.position = from;
    this.end = end;
    this.room = Math.max(1, maxBytes);
  }

  static CompletableFuture<Slice> read(
      Readers readers, Spans spans, long from, long end, int endEpoch, int maxBytes) {
    return new SliceReader(readers, spans, from, end, maxBytes)
        .run()
        .thenCompose(
            reader ->
                reader.parts.isEmpty()
                    ? acrossGap(readers, spans, from, end, endEpoch)
                    : completedFuture(reader.slice(endEpoch)));
  }

  /**
   * Not every client can read a batch without records. So where there is an earlier record, its
   * batch is stretched over the gap: clients skip what lies before the offset they asked for.
   */
  private static CompletableFuture<Slice> acrossGap(
      Readers readers, Spans spans, long from, long end, int endEpoch) {
    long earlier =
        spans.list().stream().mapToLong(Span::last).filter(last -> last < from).max().orElse(-1);
    return new SliceReader(readers, spans, Math.max(earlier, 0), earlier + 1, 1)
        .run()
        .thenApply(
            reader -> {
              ByteBuf last = reader.parts.isEmpty() ? null : reader.parts.get(0);
              ByteBuffer batch =
                  last != null && Batches.canStretch(last, 0, end)
                      ? Batches.stretched(last, 0, end, endEpoch)
                      : Batches.marker(end);
              reader.parts.forEach(ByteBuf::release);
              return new Slice(readers.budget().copyOf(batch), end, true);
            });
  }

  private CompletableFuture<SliceReader> run() {
    return fill()
        .whenComplete(
            (reader, failure) -> {
              if (failure != null) {
                parts.forEach(ByteBuf::release);
              }
            });
  }

  private CompletableFuture<SliceReader> fill() {
    return completedFuture(this)
        .thenCompose(
            self -> {
              while (position < end && room > 0) {
                CompletableFuture<Window> window =
                    Window.open(readers.cache(), spans, position, end);
                boolean atHand = window.isDone() && !window.isCompletedExceptionally();
                // Slicing costs less than a change of threads. Framing is no work for an event
                // loop.
                if (atHand && (window.join().chunks().isEmpty() || canSlice(window.join()))) {
                  try (Window open = window.join()) {
                    take(open);
                  }
                } else if (atHand || parts.isEmpty()) {
                  return window
                      .thenAcceptAsync(this::take, readers.cutters())
                      // Also if the cutters' queue was full.
                      .whenComplete((taken, failure) -> window.thenAccept(Window::close))
                      .thenCompose(taken -> fill());
                } else {
                  // The next read finds it cached, or meets its failure.
                  window.thenAccept(Window::close);
                  break;
                }
              }
              return completedFuture(this);
            });
  }

  /** Only a reply's first batch may begin before the position. */
  private boolean canSlice(Window window) {
    return window.isRestOfOneChunk()
        && (parts.isEmpty() || window.chunks().get(0).first() == position);
  }

  private void take(Window window) {
    if (canSlice(window)) {
      ByteBuf chunk = window.batches().get(0);
      int start = Batches.find(chunk, position);
      if (start == chunk.writerIndex()) {
        position = window.end();
      } else {
        add(chunk.retainedSlice(start, chunk.writerIndex() - start), window.end());
      }
    } else {
      reframe(window);
    }
    for (Span.Chunk chunk : window.chunks()) {
      if (chunk.last() < position) {
        readers.cache().readThrough(chunk.run(), chunk.index());
      }
    }
  }

  /** The slow way, where chunks overlap or the range ends inside one. */
  private void reframe(Window window) {
    List<Row> rows = window.merged();
    if (rows.isEmpty()) {
      position = window.end();
      return;
    }
    BatchWriter writer = new BatchWriter(0);
    rows.forEach(writer::append);
    add(readers.budget().copyOf(writer.finish()), window.end());
  }

  /** Keeps as many of the batches as fit. After all of them, the read stands at {@code after}. */
  private void add(ByteBuf batches, long after) {
    int size = Batches.fittingOfWhole(batches, room, parts.isEmpty());
    if (size == 0) {
      batches.release();
      room = 0;
      return;
    }
    ByteBuf part = batches.slice(0, size);
    parts.add(part);
    boolean whole = size == batches.readableBytes();
    position = whole ? after : Batches.lastOffset(part, Batches.last(part)) + 1;
    room = whole ? room - size : 0;
  }

  private Slice slice(int endEpoch) {
    ByteBuf part = parts.get(parts.size() - 1);
    int last = Batches.last(part);
    long next = Batches.lastOffset(part, last) + 1;
    if (position >= end && next < end && Batches.canStretch(part, last, end)) {
      parts.set(parts.size() - 1, part.slice(0, last));
      parts.add(readers.budget().copyOf(Batches.stretched(part, last, end, endEpoch)));
      next = end;
    }
    CompositeByteBuf batches = ByteBufAllocator.DEFAULT.compositeDirectBuffer(Integer.MAX_VALUE);
    return new Slice(batches.addComponents(true, parts), next, false);
  }
}
