package dev.thaw.proxy.route.fetch;

import dev.thaw.protocol.BufferRecords;
import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.served.WirePartition;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** One partition of a fetch, and its part of the reply, which is edited in place. */
record PartitionReply(PartitionFetch fetch, FetchResponseData.PartitionData data) {
  WirePartition key() {
    return fetch.partition();
  }

  boolean has(Errors error) {
    return data.errorCode() == error.code();
  }

  ByteBuf batches() {
    return data.records() instanceof BufferRecords cold
        ? cold.batches()
        : data.records() instanceof MemoryRecords hot && hot.sizeInBytes() > 0
            ? Unpooled.wrappedBuffer(hot.buffer())
            : Unpooled.EMPTY_BUFFER;
  }

  FetchResponseData.PartitionData setEnds(LogBounds bounds) {
    return data.setHighWatermark(bounds.highWatermark()).setLastStableOffset(bounds.lastStable());
  }

  /** Gives the partition no error and no records, so the client simply asks again. */
  void empty() {
    data.setErrorCode(Errors.NONE.code())
        .setRecords(MemoryRecords.EMPTY)
        .setAbortedTransactions(List.of())
        .setHighWatermark(-1)
        .setLastStableOffset(-1);
  }
}
