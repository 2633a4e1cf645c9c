package dev.thaw.proxy.route.history;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.proxy.route.served.LostHistoryGuard;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;

/**
 * A topic that the config does not serve. The broker's answers stand, unless a claim says that the
 * topic has history.
 */
record UnservedHistory(LostHistoryGuard guard, String name) implements TopicHistory {
  @Override
  public BrokerOffset brokerOffset(WirePartition partition, long offset) {
    return BrokerOffset.UNCHANGED;
  }

  @Override
  public CompletableFuture<ColdAnswer> fetch(PartitionFetch fetch, ReplyShare share) {
    return guard
        .requireNoHistory(new TopicPartition(name, fetch.partition().partition()))
        .thenApply(none -> new ColdAnswer.KeepBrokerError());
  }

  @Override
  public CompletableFuture<OffsetAndTimestamp> listOffset(
      int partition, long timestamp, OffsetAndTimestamp hot) {
    return hot.offset() == 0
        ? completedFuture(hot)
        : guard.requireNoHistory(new TopicPartition(name, partition)).thenApply(none -> hot);
  }
}
