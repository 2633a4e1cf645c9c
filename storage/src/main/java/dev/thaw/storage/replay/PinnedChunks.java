package dev.thaw.storage.replay;

import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The chunks that hold every record in [from, end). Their batches are retained until it closes. */
record PinnedChunks(long from, long end, List<OffsetNode.Chunk> chunks, List<ByteBuf> batches)
    implements AutoCloseable {
  /** {@code load} calls {@link ChunkCache#acquire} for each of the cover's chunks. */
  static CompletableFuture<PinnedChunks> of(
      OffsetTree.Cover cover,
      long from,
      long end,
      Function<OffsetNode.Chunk, CompletableFuture<ByteBuf>> load) {
    List<CompletableFuture<ByteBuf>> loads = cover.chunks().stream().map(load).toList();
    return CompletableFuture.allOf(loads.toArray(CompletableFuture<?>[]::new))
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                loads.forEach(one -> one.thenAccept(ByteBuf::release));
              }
            })
        .thenApply(
            done ->
                new PinnedChunks(
                    from,
                    Math.min(end, cover.end()),
                    cover.chunks(),
                    loads.stream().map(CompletableFuture::join).toList()));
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
}
