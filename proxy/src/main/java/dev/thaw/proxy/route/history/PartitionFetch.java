package dev.thaw.proxy.route.history;

import dev.thaw.proxy.route.served.WirePartition;
import org.apache.kafka.common.message.FetchRequestData;

/** What a client asked of one partition, and which offset the broker was asked for. */
public record PartitionFetch(
    WirePartition partition,
    long offset,
    int maxBytes,
    int leaderEpoch,
    BrokerOffset brokerOffset) {
  public static PartitionFetch of(
      WirePartition key, FetchRequestData.FetchPartition asked, BrokerOffset sent) {
    return new PartitionFetch(
        key, asked.fetchOffset(), asked.partitionMaxBytes(), asked.currentLeaderEpoch(), sent);
  }

  public PartitionFetch sentAs(BrokerOffset sent) {
    return new PartitionFetch(partition, offset, maxBytes, leaderEpoch, sent);
  }
}
