package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TableLoader;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;

/**
 * Answers one connection's fetches of table topics. The broker's reply says only that the client
 * may read.
 */
public final class TableTopicFetch {
  private static final LogBounds UNKNOWN = new LogBounds(-1, -1, -1);

  private record Target(ServedTopic topic, TopicPartition partition, long offset, int maxBytes) {}

  private final RouteContext archives;

  /**
   * librdkafka stops at a reported end that equals its position, so each end is first checked
   * afresh.
   */
  private final Map<TopicPartition, Long> checkedEnds = new ConcurrentHashMap<>();

  TableTopicFetch(RouteContext archives) {
    this.archives = archives;
  }

  CompletableFuture<ColdAnswer> answer(
      ServedTopic topic, int partition, long offset, int maxBytes) {
    Target target =
        new Target(topic, new TopicPartition(topic.name(), partition), offset, maxBytes);
    return archives
        .tableTopic(topic, false)
        .thenCompose(
            view -> {
              // Beyond the end, another replica may have given out offsets that this one has yet to
              // hear of.
              long end = offsets(view, partition).to();
              return offset < end
                      || (offset == end && checkedEnds.getOrDefault(target.partition, -1L) == end)
                  ? completedFuture(view)
                  : afresh(target);
            })
        .thenCompose(view -> answer(target, view));
  }

  /** A partition that only Kafka's stand-in has is empty. */
  public static Range offsets(ReplaySnapshot view, int partition) {
    return view.coverage(partition)
        .map(coverage -> new Range(coverage.start(), coverage.end()))
        .orElse(new Range(0, 0));
  }

  /**
   * An offset below the first is a gap: out-of-range could send the consumer past rows that it has
   * not seen.
   */
  private CompletableFuture<ColdAnswer> answer(Target target, ReplaySnapshot view) {
    int partition = target.partition.partition();
    Range offsets = offsets(view, partition);
    if (target.offset < 0 || target.offset > offsets.to()) {
      return completedFuture(new ColdAnswer.OutOfRange());
    }
    TableLoader loader = archives.history().track(target.topic.source());
    if (target.offset == offsets.to()) {
      return completedFuture(
          new ColdAnswer.AtEnd(bounds(offsets), offsets.from(), loader.refreshSoon()));
    }
    return loader
        .watch(view.read(partition, target.offset, offsets.to(), target.maxBytes))
        .thenCompose(
            slice ->
                (slice.next() < offsets.to() ? completedFuture(view) : afresh(target))
                    .handle(
                        (latest, failure) ->
                            new ColdAnswer.Records(
                                slice,
                                failure == null ? bounds(offsets(latest, partition)) : UNKNOWN,
                                offsets.from())));
  }

  private CompletableFuture<ReplaySnapshot> afresh(Target target) {
    return archives
        .tableTopic(target.topic, true)
        .thenApply(
            view -> {
              checkedEnds.put(target.partition, offsets(view, target.partition.partition()).to());
              return view;
            });
  }

  private static LogBounds bounds(Range offsets) {
    return new LogBounds(offsets.to(), offsets.to(), offsets.to());
  }
}
