package dev.thaw.proxy.route.history;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.route.served.FetchingClient;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * A filtered topic. The broker's reply about the stand-in says only that the client may read, and
 * {@link FilteredReader} answers every offset. Whatever goes wrong, the client gets an error, and
 * never a record that the filter has not passed.
 */
record FilteredHistory(FilteredReader reader) implements TopicHistory {
  /** The oldest clients get a gap as one batch, whose offsets differ by 32 bits at most. */
  private static final long MAX_STRETCH = Integer.MAX_VALUE - 1;

  @Override
  public boolean hasStandIn() {
    return true;
  }

  @Override
  public BrokerOffset brokerOffset(WirePartition partition, long offset) {
    return BrokerOffset.BEYOND_LOG;
  }

  @Override
  public CompletableFuture<ColdAnswer> fetch(PartitionFetch fetch, ReplyShare share) {
    return ready()
        .thenCompose(
            partitions ->
                fetch.partition().partition() < partitions
                    ? reader.read(fetch.partition().partition(), fetch.offset(), share)
                    : completedFuture(beyondTheSource()))
        .thenApply(
            answer ->
                answer instanceof ColdAnswer.Records records
                    ? new ColdAnswer.Records(
                        withGapClosed(records.read(), fetch.offset(), share.client()),
                        records.bounds(),
                        records.start())
                    : answer);
  }

  @Override
  public CompletableFuture<OffsetAndTimestamp> listOffset(
      int partition, long timestamp, OffsetAndTimestamp hot) {
    return ready()
        .thenCompose(
            partitions -> {
              if (partition >= partitions) {
                return completedFuture(hot);
              } else if (timestamp == ListOffsetsRequest.MAX_TIMESTAMP) {
                return new FilteredTimeSearch(reader, partition).newest();
              }
              return timestamp >= 0
                  ? new FilteredTimeSearch(reader, partition).firstAtOrAfter(timestamp)
                  : reader.sourceOffset(partition, timestamp);
            });
  }

  /** A partition that only the stand-in has is empty, until the source gets it too. */
  private static ColdAnswer beyondTheSource() {
    return new ColdAnswer.AtEnd(new LogBounds(0, 0, 0), 0, new CompletableFuture<>());
  }

  /** Completes with the number of the source's partitions. */
  private CompletableFuture<Integer> ready() {
    return reader.context().standIns().isKnownToBeEmpty(reader.topic().name())
        ? reader.checkServable().thenCompose(fits -> reader.partitions())
        : failedFuture(new IllegalStateException(StandInTopics.UNKNOWN));
  }

  /** Adds what moves the client past the offsets that were searched after the last match. */
  private static ColdBatches withGapClosed(ColdBatches read, long from, FetchingClient client) {
    ByteBuf batches = read.batches();
    Range gap =
        new Range(
            read.gap() ? from : BatchBuffers.lastOffset(batches, BatchBuffers.last(batches)) + 1,
            read.nextOffset());
    if (gap.isEmpty()) {
      return read;
    } else if (client.skipsControlRecords()) {
      return new ColdBatches(
          Unpooled.wrappedBuffer(
              batches, Unpooled.wrappedBuffer(BatchBuffers.commitMarker(gap.to()))),
          gap.to(),
          false,
          false);
    } else if (!read.gap()) {
      return new ColdBatches(batches, gap.from(), false, false);
    }
    batches.release();
    Range step = new Range(from, from + Math.min(gap.size(), MAX_STRETCH));
    return new ColdBatches(
        Unpooled.wrappedBuffer(BatchBuffers.overGap(step)), step.to(), false, false);
  }
}
