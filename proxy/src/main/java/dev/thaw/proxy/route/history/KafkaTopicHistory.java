package dev.thaw.proxy.route.history;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import dev.thaw.storage.replay.TableLoader;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.jspecify.annotations.Nullable;

/** A real Kafka topic whose older records are in Thaw's archive or in another writer's table. */
final class KafkaTopicHistory implements TopicHistory {
  private final RouteContext context;
  private final ServedTopic topic;
  private final Function<PartitionFetch, CompletableFuture<TopicIdentity>> fetchedIdentity;
  private @Nullable CompletableFuture<TopicIdentity> freshIdentity;

  KafkaTopicHistory(
      RouteContext context,
      ServedTopic topic,
      Function<PartitionFetch, CompletableFuture<TopicIdentity>> fetchedIdentity) {
    this.context = context;
    this.topic = topic;
    this.fetchedIdentity = fetchedIdentity;
  }

  @Override
  public BrokerOffset brokerOffset(WirePartition key, long offset) {
    Optional<TableLoader> loader = context.replay().tracked(topic.source());
    if (loader.isEmpty() || !loader.get().firstLoad().isDone()) {
      return BrokerOffset.UNDECIDED;
    }
    Optional<Uuid> topicId = topicId(key);
    boolean mayBeStale = mayBeStale(loader.get(), topicId);
    return new FetchPlanner(topic.policy(), offset)
        .brokerOffset(
            loader
                .get()
                .current()
                .filter(
                    snapshot ->
                        topicId
                            .map(id -> context.claimer().admits(snapshot, id))
                            .orElse(snapshot.isArchive()))
                .map(
                    snapshot ->
                        FetchPlanner.TableFacts.of(topic.source(), snapshot, key.partition())),
            mayBeStale,
            mayBeStale ? context.directory().knownPolicy(topic.name()) : Optional.empty());
  }

  @Override
  public CompletableFuture<?> prepare(WirePartition key) {
    return context
        .replay()
        .track(topic.source())
        .firstLoad()
        .thenCompose(
            tried ->
                mayBeStale(key) ? context.directory().policy(topic.name()) : completedFuture(null));
  }

  @Override
  public boolean mayHideTombstones(WirePartition key, long logStart) {
    boolean isArchiveEnd = topic.policy().watermark() == ServedTopic.Watermark.ARCHIVE_END;
    return mayBeStale(key)
        && context
            .directory()
            .knownPolicy(topic.name())
            .map(policy -> policy.compacts() && (policy.deletes() || logStart != 0 || isArchiveEnd))
            .orElse(true);
  }

  @Override
  public CompletableFuture<ColdAnswer> fetch(PartitionFetch fetch, ReplyShare share) {
    CompletableFuture<TopicIdentity> live = fetchedIdentity.apply(fetch);
    TopicPartition partition = new TopicPartition(topic.name(), fetch.partition().partition());
    CompletableFuture<LogBounds> bounds = context.leaderOffsets().recent(partition);
    if (!bounds.isDone()) {
      // After a seek, this waits for storage and for the leader at the same time.
      share.prefetch(context, topic, partition.partition(), fetch.offset());
    }
    return live.thenCompose(
        identity ->
            new ColdPartitionReader(
                    new SnapshotFinder(context, topic, identity, partition),
                    fetch.offset(),
                    share,
                    Optional.empty())
                .answer(bounds));
  }

  @Override
  public void prefetch(PartitionFetch fetch, ReplyShare share) {
    int partition = fetch.partition().partition();
    context.leaderOffsets().recent(new TopicPartition(topic.name(), partition));
    share.prefetch(context, topic, partition, fetch.offset());
  }

  @Override
  public CompletableFuture<OffsetAndTimestamp> listOffset(
      int index, long timestamp, OffsetAndTimestamp hot) {
    boolean isEarliest = timestamp == ListOffsetsRequest.EARLIEST_TIMESTAMP;
    // Nothing comes before 0, so a topic that was never trimmed needs no table.
    if (isEarliest
        && (hot.offset() == 0 || topic.policy().earliest() == ServedTopic.Earliest.KAFKA)) {
      return completedFuture(hot);
    }
    if (freshIdentity == null) {
      freshIdentity = context.directory().freshIdentity(topic.name());
    }
    TopicPartition partition = new TopicPartition(topic.name(), index);
    // The log start is read after the broker's answer, so no record can fall between the tiers.
    CompletableFuture<Long> logStart =
        isEarliest
            ? completedFuture(hot.offset())
            : context.leaderOffsets().fresh(partition).thenApply(LogBounds::logStart);
    return freshIdentity.thenCompose(
        identity ->
            logStart.thenCompose(
                start ->
                    new ColdOffsetLookup(
                            new SnapshotFinder(context, topic, identity, partition),
                            timestamp,
                            start)
                        .correct(hot)));
  }

  private boolean mayBeStale(WirePartition key) {
    return context
        .replay()
        .tracked(topic.source())
        .map(loader -> mayBeStale(loader, topicId(key)))
        .orElse(true);
  }

  /** Whether the topic may have a table with commits that this proxy has not seen. */
  private boolean mayBeStale(TableLoader loader, Optional<Uuid> topicId) {
    return loader.mayBeStale()
        || (loader.current().isEmpty()
            && context.claimer().isClaimed(topic.name(), topicId.orElse(Uuid.ZERO_UUID)));
  }

  private Optional<Uuid> topicId(WirePartition key) {
    return key.byId() ? Optional.of(key.topicId()) : context.directory().knownId(topic.name());
  }
}
