package dev.thaw.storage.replay;

import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The chunks that hold every record in [from, end), with their batches retained until it closes.
 */
record PinnedChunks(long from, long end, List<OffsetNode.Chunk> chunks, List<ByteBuf> batches)
    implements AutoCloseable {

  static CompletableFuture<PinnedChunks> open(
      ChunkCache cache, OffsetTree spans, long from, long end) {
    return spans
        .cover(from)
        .thenCompose(cover -> acquire(cache, from, Math.min(end, cover.end()), cover.chunks()));
  }

  /** Whether it is all that is left of one chunk, whose batches can then be sent as they are. */
  boolean isRestOfOneChunk() {
    return chunks.size() == 1 && chunks.get(0).last() < end;
  }

  /** The records in offset order, each offset once. */
  List<KafkaRecord> merged() {
    List<KafkaRecord> rows = new ArrayList<>();
    batches.forEach(chunk -> rows.addAll(KafkaRecord.parse(chunk, from, end)));
    return KafkaRecord.inOrder(rows);
  }

  @Override
  public void close() {
    batches.forEach(ByteBuf::release);
  }

  private static CompletableFuture<PinnedChunks> acquire(
      ChunkCache cache, long from, long end, List<OffsetNode.Chunk> chunks) {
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
                new PinnedChunks(
                    from, end, chunks, loads.stream().map(CompletableFuture::join).toList()));
  }
}
