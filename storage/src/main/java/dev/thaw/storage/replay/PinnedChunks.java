package dev.thaw.storage.replay;

import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The chunks that hold every record in [from, end). Their batches are retained until it closes. */
record PinnedChunks(long from, long end, List<OffsetNode.Chunk> chunks, List<ByteBuf> batches)
    implements AutoCloseable {

  /** Finds the chunks with {@link OffsetTree#cover}, then calls {@link ChunkCache#acquire}. */
  static CompletableFuture<PinnedChunks> open(
      ChunkCache cache, OffsetTree tree, long from, long end) {
    return tree.cover(from)
        .thenCompose(cover -> acquire(cache, from, Math.min(end, cover.end()), cover.chunks()));
  }

  /** Returns the records in offset order, each offset once. */
  List<KafkaRecord> merged() {
    List<KafkaRecord> records = new ArrayList<>();
    batches.forEach(chunk -> records.addAll(KafkaRecord.parse(chunk, from, end)));
    return KafkaRecord.inOrder(records);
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
