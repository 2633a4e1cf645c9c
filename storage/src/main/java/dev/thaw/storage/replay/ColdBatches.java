package dev.thaw.storage.replay;

import dev.thaw.storage.record.BatchBuffers;
import io.netty.buffer.ByteBuf;
import java.util.Optional;

/**
 * The answer to a read. The batches count against the memory budget until they are released.
 *
 * @param nextOffset where a consumer stands after these batches
 * @param gap whether the range has no records, and the one batch only moves a consumer past it
 * @param endsInChunk whether the rest of the last chunk waits in memory for the next read
 */
public record ColdBatches(ByteBuf batches, long nextOffset, boolean gap, boolean endsInChunk) {
  /** Keeps the leading batches that skip no offset. Releases them all if there are none. */
  public Optional<ColdBatches> upToFirstGap(long offset) {
    int size = gap ? 0 : BatchBuffers.consecutive(batches, offset);
    if (size == 0) {
      batches.release();
      return Optional.empty();
    }
    ByteBuf whole = batches.slice(0, size);
    return Optional.of(
        new ColdBatches(
            whole,
            BatchBuffers.lastOffset(whole, BatchBuffers.last(whole)) + 1,
            false,
            endsInChunk));
  }
}
