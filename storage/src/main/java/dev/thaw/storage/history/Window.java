package dev.thaw.storage.history;

import dev.thaw.storage.batch.Row;
import dev.thaw.storage.cache.ChunkCache;
import dev.thaw.storage.runs.Span;
import dev.thaw.storage.runs.Spans;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The chunks that hold every record in [from, end), with their batches retained until it closes.
 */
record Window(long from, long end, List<Span.Chunk> chunks, List<ByteBuf> batches)
    implements AutoCloseable {

  static CompletableFuture<Window> open(ChunkCache cache, Spans spans, long from, long end) {
    return spans
        .cover(from)
        .thenCompose(cover -> acquire(cache, from, Math.min(end, cover.end()), cover.chunks()));
  }

  /** Whether it is all that is left of one chunk, whose batches can then be sent as they are. */
  boolean isRestOfOneChunk() {
    return chunks.size() == 1 && chunks.get(0).last() < end;
  }

  /** The records in offset order, each offset once. */
  List<Row> merged() {
    List<Row> rows = new ArrayList<>();
    batches.forEach(chunk -> rows.addAll(Row.parse(chunk, from, end)));
    return Row.inOrder(rows);
  }

  @Override
  public void close() {
    batches.forEach(ByteBuf::release);
  }

  private static CompletableFuture<Window> acquire(
      ChunkCache cache, long from, long end, List<Span.Chunk> chunks) {
    List<CompletableFuture<ByteBuf>> loads =
        chunks.stream().map(chunk -> cache.acquire(chunk.run(), chunk.index())).toList();
    return CompletableFuture.allOf(loads.toArray(CompletableFuture<?>[]::new))
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                loads.forEach(load -> load.thenAccept(ByteBuf::release));
              }
            })
        .thenApply(
            done ->
                new Window(
                    from, end, chunks, loads.stream().map(CompletableFuture::join).toList()));
  }
}
