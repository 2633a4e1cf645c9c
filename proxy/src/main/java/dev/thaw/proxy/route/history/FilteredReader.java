package dev.thaw.proxy.route.history;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.thaw.proxy.cluster.LeaderOffsets;
import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.served.CodecChooser;
import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TopicFilter;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * Reads the records of a topic that pass a filter, for a filtered topic and for {@code thaw read}.
 *
 * <p>An archive answers for all that it has, since its columns are searched far faster than Kafka
 * can be read. Another writer's table answers below the log start. Both go through {@link
 * ColdPartitionReader}, so the source's rules for holes and lost history hold here too. The rest
 * comes from Thaw's own consumer, up to the last stable offset. No method blocks.
 *
 * @param checkedEnds for each partition, an end that was fresh when this reader asked, or a later
 *     offset that it has read up to
 */
public record FilteredReader(
    RouteContext context, FilteredTopic topic, Map<TopicPartition, Long> checkedEnds) {
  /** Kafka can drop an offset between any two looks at it, and a broker can be slow. */
  private static final int MAX_TRIES = 4;

  /** Clients use a reply's log start only for a metric, and finding it can take a table. */
  private static final long UNKNOWN_START = -1;

  /** Fails, and says why, unless the topic can be served to consumers. */
  public CompletableFuture<?> checkServable() {
    FilterSettings settings = topic.filter();
    CompletableFuture<?> fits =
        settings.isOverTable() || settings.keepsKeysWhole()
            ? filter().check()
            : context
                .directory()
                .policy(settings.source())
                .thenAccept(topic::requireSafeUnder)
                .thenCompose(safe -> filter().check());
    // A mistyped `from` rarely fits the filter, and so is not claimed.
    return fits.thenCompose(checked -> context.sources().claim(settings));
  }

  public CompletableFuture<Integer> partitions() {
    return table()
        .map(TableTopicHistory::partitions)
        .orElseGet(() -> context.directory().partitions(topic.filter().source()));
  }

  /**
   * Gives records, the end or out-of-range. The records' {@code nextOffset} may lie beyond their
   * last batch, and there may be no batch at all.
   */
  public CompletableFuture<ColdAnswer> read(int partition, long offset, ReplyShare share) {
    return filter()
        .check()
        .thenCompose(
            fits ->
                table()
                    .map(table -> table.read(partition, offset, share))
                    .orElseGet(
                        () ->
                            context
                                .directory()
                                .identity(topic.filter().source(), Uuid.ZERO_UUID)
                                .thenCompose(
                                    identity ->
                                        new Read(
                                                identity,
                                                source(partition),
                                                offset,
                                                share.afterTheBrokersReply())
                                            .start())));
  }

  /** Answers a ListOffsets as the source would, for a consumer of committed records. */
  public CompletableFuture<OffsetAndTimestamp> sourceOffset(int index, long timestamp) {
    Optional<TableTopicHistory> table = table();
    if (table.isPresent()) {
      return table.get().listOffset(index, timestamp, ColdOffsetLookup.at(-1));
    }
    LeaderOffsets leaders = context.leaderOffsets();
    TopicHistory history =
        topic
            .sourceWith(ServedTopic.Watermark.BROKER_START)
            .<TopicHistory>map(
                served ->
                    new KafkaTopicHistory(
                        context, served, fetch -> context.directory().freshIdentity(served.name())))
            .orElseGet(() -> new UnservedHistory(context.lostHistory(), topic.filter().source()));
    if (timestamp == ListOffsetsRequest.LATEST_TIMESTAMP) {
      return leaders
          .fresh(source(index))
          .thenApply(bounds -> ColdOffsetLookup.at(bounds.lastStable()));
    }
    return (timestamp >= 0 || timestamp == ListOffsetsRequest.MAX_TIMESTAMP
        ? leaders
            .byTime(source(index), timestamp)
            .thenCompose(hot -> history.listOffset(index, timestamp, hot))
        : leaders
            .fresh(source(index))
            .thenCompose(
                bounds ->
                    history.listOffset(
                        index,
                        ListOffsetsRequest.EARLIEST_TIMESTAMP,
                        ColdOffsetLookup.at(bounds.logStart()))));
  }

  private TopicFilter filter() {
    return context.filters().of(topic.filter());
  }

  private TopicPartition source(int partition) {
    return new TopicPartition(topic.filter().source(), partition);
  }

  private Optional<TableTopicHistory> table() {
    return topic
        .sourceWith(ServedTopic.Watermark.BROKER_START)
        .filter(ServedTopic::hasStandIn)
        .map(served -> new TableTopicHistory(context, served, checkedEnds, Optional.of(filter())));
  }

  /** One read of one partition of a Kafka topic. */
  private final class Read {
    private final TopicIdentity identity;
    private final TopicPartition partition;
    private final long offset;
    private final ReplyShare share;
    private int tries;

    Read(TopicIdentity identity, TopicPartition partition, long offset, ReplyShare share) {
      this.identity = identity;
      this.partition = partition;
      this.offset = offset;
      this.share = share;
    }

    CompletableFuture<ColdAnswer> start() {
      // A client knows the end only by a reply with nothing in it. So a reader that has caught up
      // gets one before the next gap, or `kcat -e` would never end while the source is written to.
      Optional<CompletableFuture<?>> quiet =
          checkedEnds.getOrDefault(partition, -1L) == offset
              ? filter().whenMatching(identity.topicId(), partition.partition(), offset)
              : Optional.empty();
      if (quiet.isPresent()) {
        checkedEnds.remove(partition);
        return completedFuture(new ColdAnswer.AtEnd(endingAt(offset), UNKNOWN_START, quiet.get()));
      }
      return context
          .leaderOffsets()
          .recent(partition)
          .thenCompose(
              recent ->
                  offset < recent.lastStable()
                          || isScanned()
                          || (offset == recent.lastStable()
                              && checkedEnds.getOrDefault(partition, -1L) == offset)
                      ? within(recent)
                      : again());
    }

    private CompletableFuture<ColdAnswer> again() {
      return ++tries > MAX_TRIES
          ? failedFuture(
              new IllegalStateException(
                  "the brokers list offset %d of %s, but do not give it"
                      .formatted(offset, partition)))
          : freshBounds().thenCompose(this::within);
    }

    private CompletableFuture<ColdAnswer> within(LogBounds bounds) {
      Optional<OffsetCoverage> archived =
          topic
              .source()
              .flatMap(
                  served ->
                      new SnapshotFinder(context, served, identity, partition)
                          .cached(served.source()))
              .filter(ReplaySnapshot::isArchive)
              .flatMap(snapshot -> snapshot.coverage(partition.partition()));
      if (offset >= bounds.logStart()
          && archived
              .filter(covered -> covered.start() <= offset && offset < covered.end())
              .isEmpty()) {
        return hot(bounds);
      }
      ServedTopic served =
          topic
              .sourceWith(
                  archived.isPresent()
                      ? ServedTopic.Watermark.ARCHIVE_END
                      : ServedTopic.Watermark.BROKER_START)
              .orElse(null);
      if (served == null) {
        return context
            .lostHistory()
            .requireNoHistory(partition)
            .thenApply(none -> new ColdAnswer.OutOfRange());
      }
      return new ColdPartitionReader(
              new SnapshotFinder(context, served, identity, partition),
              offset,
              share,
              Optional.of(filter()))
          .answer(completedFuture(bounds))
          .thenCompose(
              answer -> {
                if (answer instanceof ColdAnswer.Records records) {
                  return completedFuture(records(records.read(), records.bounds()));
                }
                return answer instanceof ColdAnswer.KeepBrokerError
                    ? completedFuture(new ColdAnswer.OutOfRange())
                    : hot(bounds);
              });
    }

    private CompletableFuture<ColdAnswer> hot(LogBounds bounds) {
      if (offset >= bounds.lastStable() && !isScanned()) {
        // Out-of-range resets a consumer, so it never rests on cached bounds.
        if (offset > bounds.highWatermark() && tries == 0) {
          return again();
        }
        return completedFuture(
            offset > bounds.highWatermark()
                ? new ColdAnswer.OutOfRange()
                : new ColdAnswer.AtEnd(
                    endingAt(bounds.lastStable()),
                    UNKNOWN_START,
                    filter().whenHot(identity.topicId(), partition.partition(), offset)));
      }
      return filter()
          .readHot(
              identity.topicId(),
              partition.partition(),
              offset,
              share.options(CodecChooser.configured(topic.compression(), share.client())))
          .exceptionallyCompose(
              failure ->
                  ErrorCauses.isA(TimeoutException.class, failure)
                      ? completedFuture(Optional.empty())
                      : failedFuture(failure))
          .thenCompose(found -> found.map(read -> withEnd(read, bounds)).orElseGet(this::again));
    }

    /**
     * librdkafka stops at a reported end, so that must not lie before one that was checked for it.
     */
    private CompletableFuture<ColdAnswer> withEnd(ColdBatches read, LogBounds bounds) {
      if (read.nextOffset() >= checkedEnds.getOrDefault(partition, Long.MAX_VALUE)) {
        checkedEnds.put(partition, read.nextOffset());
        return completedFuture(records(read, bounds));
      }
      return (checkedEnds.containsKey(partition) && read.nextOffset() < bounds.lastStable()
              ? completedFuture(bounds)
              : freshBounds())
          .whenComplete(
              (latest, failure) -> {
                if (failure != null) {
                  read.batches().release();
                }
              })
          .thenApply(latest -> records(read, latest));
    }

    private CompletableFuture<LogBounds> freshBounds() {
      return context
          .leaderOffsets()
          .fresh(partition)
          .thenApply(
              bounds -> {
                checkedEnds.put(partition, bounds.lastStable());
                return bounds;
              });
    }

    private boolean isScanned() {
      return filter().hasHot(identity.topicId(), partition.partition(), offset);
    }

    private static ColdAnswer records(ColdBatches read, LogBounds source) {
      return new ColdAnswer.Records(
          read, endingAt(Math.max(source.lastStable(), read.nextOffset())), UNKNOWN_START);
    }

    /** The stand-in has no offset at all, so for a reply the log starts where it ends. */
    private static LogBounds endingAt(long end) {
      return new LogBounds(end, end, end);
    }
  }
}
