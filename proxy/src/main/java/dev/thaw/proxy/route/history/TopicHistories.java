package dev.thaw.proxy.route.history;

import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;

/**
 * Gives one client connection the history of each topic, and keeps what they remember between
 * requests.
 */
public final class TopicHistories {
  private final RouteContext context;
  private final Map<WirePartition, Long> lastOffsets = new ConcurrentHashMap<>();
  private final Map<String, CompletableFuture<TopicIdentity>> lookups = new ConcurrentHashMap<>();
  private final Map<TopicPartition, Long> checkedEnds = new ConcurrentHashMap<>();

  public TopicHistories(RouteContext context) {
    this.context = context;
  }

  /** Picks the implementation, so that no request handler tells the kinds of topic apart. */
  public TopicHistory of(String name) {
    Optional<FilteredTopic> filtered = context.filtered().apply(name);
    if (filtered.isPresent()) {
      return new FilteredHistory(new FilteredReader(context, filtered.get(), checkedEnds));
    }
    ServedTopic topic = context.served().apply(name).orElse(null);
    if (topic == null) {
      return new UnservedHistory(context.lostHistory(), name);
    }
    return topic.source().tableTopic().isPresent()
        ? new TableTopicHistory(context, topic, checkedEnds, Optional.empty())
        : new KafkaTopicHistory(context, topic, fetch -> identity(name, fetch));
  }

  /** Is empty if the fetch gave a topic id whose name is not known yet. */
  public Optional<TopicHistory> known(WirePartition partition) {
    return partition.name(context.directory()).map(this::of);
  }

  public CompletableFuture<TopicHistory> find(WirePartition partition) {
    return partition.findName(context.directory()).thenApply(this::of);
  }

  /**
   * A name may have passed to a new topic a moment ago. A consumer that reads on is not affected,
   * but one that starts or seeks back may mean the new topic, so it gets a fresh lookup.
   */
  private CompletableFuture<TopicIdentity> identity(String name, PartitionFetch fetch) {
    WirePartition key = fetch.partition();
    Long before = key.byId() ? null : lastOffsets.put(key, fetch.offset());
    if (key.byId() || (before != null && before < fetch.offset())) {
      return context.directory().identity(name, key.topicId());
    }
    return lookups.compute(
        name,
        (same, last) ->
            last == null || last.isDone() ? context.directory().freshIdentity(name) : last);
  }
}
