package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.archive.commit.MissingRowsPolicy;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;

/** Answers one partition of a fetch, given the broker's out-of-range reply as its licence. */
final class ColdPartitionReader {
  private static final CompletableFuture<ColdAnswer> PASS_ON =
      completedFuture(new ColdAnswer.PassOn());

  private record Target(ServedTopic topic, TopicPartition partition, long offset, int maxBytes) {}

  /** Which of a topic's tables answers, and how far. */
  private record Choice(TableBinding table, ReplaySnapshot view, ColdReadDecision.Read read) {}

  private final RouteContext archives;
  private final TableTopicFetch tableTopics;
  private final Map<WirePartition, Long> lastAsked = new ConcurrentHashMap<>();
  private final Map<String, CompletableFuture<TopicIdentity>> lookUps = new ConcurrentHashMap<>();

  ColdPartitionReader(RouteContext archives) {
    this.archives = archives;
    this.tableTopics = new TableTopicFetch(archives);
  }

  CompletableFuture<ColdAnswer> answer(PartitionFetch asked, int maxBytes) {
    WirePartition key = asked.partition();
    CompletableFuture<String> name = key.findName(archives.directory());
    return name.thenCompose(
        found ->
            archives
                .served()
                .apply(found)
                .map(
                    topic ->
                        topic.isTableTopic()
                            ? tableTopics.answer(topic, key.partition(), asked.offset(), maxBytes)
                            : answer(
                                new Target(
                                    topic,
                                    new TopicPartition(topic.name(), key.partition()),
                                    asked.offset(),
                                    maxBytes),
                                identity(topic.name(), asked)))
                .orElseGet(
                    () ->
                        archives
                            .resets()
                            .requireNoHistory(new TopicPartition(found, key.partition()))
                            .thenCompose(none -> PASS_ON)));
  }

  /**
   * A name may have passed to a new topic a moment ago. That does not matter to a reader that goes
   * on where it was, but one that starts or goes back may mean the new topic.
   */
  private CompletableFuture<TopicIdentity> identity(String name, PartitionFetch asked) {
    WirePartition key = asked.partition();
    Long before = key.byId() ? null : lastAsked.put(key, asked.offset());
    if (key.byId() || (before != null && before < asked.offset())) {
      return archives.directory().identity(name, key.topicId());
    }
    return lookUps.compute(
        name,
        (same, last) ->
            last == null || last.isDone() ? archives.directory().freshIdentity(name) : last);
  }

  private CompletableFuture<ColdAnswer> answer(
      Target target, CompletableFuture<TopicIdentity> live) {
    CompletableFuture<LogBounds> recent = archives.offsets().recent(target.partition);
    return live.thenCompose(
        identity -> {
          // After a seek, storage and the leader are waited for at the same time.
          if (!recent.isDone()) {
            archives
                .current(target.topic.source(), identity)
                .ifPresent(view -> view.prepare(target.partition.partition(), target.offset));
          }
          return recent.thenCompose(bounds -> answer(target, identity, bounds));
        });
  }

  /** What is cached can be trusted to have records, but never to lack them. */
  private CompletableFuture<ColdAnswer> answer(
      Target target, TopicIdentity identity, LogBounds bounds) {
    return choose(
            target,
            target.topic.tables(),
            bounds.logStart(),
            table -> completedFuture(cached(target, table, identity, bounds)))
        .thenCompose(
            choice ->
                choice
                    .filter(found -> found.read.hole().isEmpty())
                    .map(found -> read(target, found, bounds))
                    .orElseGet(() -> answerAfresh(target, identity)));
  }

  private Optional<ReplaySnapshot> cached(
      Target target, TableBinding table, TopicIdentity identity, LogBounds bounds) {
    // Asked before the view is taken, so that the view is at least that new.
    boolean trusted =
        target.offset >= bounds.logStart()
            || archives
                .history()
                .track(table)
                .isNewerThan(target.partition.partition(), bounds.logStart());
    return archives.current(table, identity).filter(view -> view.isThaws() || trusted);
  }

  /** A false out-of-range makes a default consumer skip to the end without a word. */
  private CompletableFuture<ColdAnswer> answerAfresh(Target target, TopicIdentity identity) {
    return archives
        .offsets()
        .fresh(target.partition)
        .thenCompose(
            bounds ->
                target.offset >= bounds.logStart()
                    ? notCold(target.offset, bounds)
                    : choose(
                            target,
                            target.topic.tables(),
                            bounds.logStart(),
                            table ->
                                archives.reaching(
                                    target.topic,
                                    table,
                                    identity,
                                    target.partition.partition(),
                                    bounds.logStart()))
                        .thenCompose(
                            choice -> answerUnlessMissing(target, identity, choice, bounds)));
  }

  /**
   * Where no table covers the offset, the consumer is about to pass it, and a claim may forbid
   * that.
   */
  private CompletableFuture<ColdAnswer> answerUnlessMissing(
      Target target, TopicIdentity identity, Optional<Choice> choice, LogBounds bounds) {
    int partition = target.partition.partition();
    boolean isCovered =
        choice
            .flatMap(found -> found.view.coverage(partition))
            .filter(coverage -> target.offset < coverage.end())
            .isPresent();
    return (isCovered
            ? CompletableFuture.allOf()
            : archives.resets().requireWhole(target.topic, identity, partition, bounds.logStart()))
        .thenCompose(whole -> choice.map(found -> read(target, found, bounds)).orElse(PASS_ON));
  }

  private static CompletableFuture<ColdAnswer> notCold(long offset, LogBounds bounds) {
    return offset <= bounds.highWatermark()
        ? completedFuture(new ColdAnswer.AskTheLeader())
        : PASS_ON;
  }

  /** Each table answers below the next newer one's start, as the first does below Kafka's. */
  private static CompletableFuture<Optional<Choice>> choose(
      Target target,
      List<TableBinding> tables,
      long ceiling,
      Function<TableBinding, CompletableFuture<Optional<ReplaySnapshot>>> views) {
    TableBinding table = tables.get(0);
    return views
        .apply(table)
        .thenCompose(
            view -> {
              Optional<OffsetCoverage> covered =
                  view.flatMap(found -> found.coverage(target.partition.partition()));
              if (covered.isPresent()) {
                // Below the log start another writer's gaps are stepped over, and above it they are
                // not.
                boolean prefers =
                    table.equals(target.topic.source())
                        && target.topic.prefersArchive(view.orElseThrow(), covered.get())
                        && (view.orElseThrow().isThaws() || target.offset >= ceiling);
                if (ColdReadDecision.of(target.offset, covered.get(), ceiling, prefers)
                    instanceof ColdReadDecision.Read read) {
                  return completedFuture(Optional.of(new Choice(table, view.orElseThrow(), read)));
                }
              }
              return view.isEmpty() || tables.size() == 1
                  ? completedFuture(Optional.empty())
                  : choose(
                      target,
                      tables.subList(1, tables.size()),
                      Math.min(ceiling, covered.map(OffsetCoverage::start).orElse(ceiling)),
                      views);
            });
  }

  private CompletableFuture<ColdAnswer> read(Target target, Choice choice, LogBounds bounds) {
    int partition = target.partition.partition();
    Optional<Range> hole = choice.read.hole();
    if (hole.isPresent()) {
      if (choice.view.coverage(partition).orElseThrow().unverified().contains(hole.get())) {
        throw new IllegalStateException(
            "offsets %s were archived, but table %s has no rows there. Bring them back, or set its property %s to `accept`"
                .formatted(hole.get(), choice.table.id(), MissingRowsPolicy.PROPERTY));
      }
      if (target.topic.policy().onHole() == ServedTopic.OnHole.FAIL) {
        return survivor(target, choice.view, hole.get(), bounds);
      }
      archives.incidents().holeSkipped(target.topic.name(), partition, hole.get());
    }
    long start = choice.view.coverage(partition).orElseThrow().start();
    boolean brokerHasIt = !choice.view.isThaws() && target.offset >= bounds.logStart();
    if (brokerHasIt && choice.read.end() > bounds.highWatermark()) {
      // The table has more than the topic ever had, so it may be that of an earlier one of this
      // name.
      return completedFuture(
          new ColdAnswer.LeaveToBroker(new Range(target.offset, choice.read.end())));
    }
    return archives
        .history()
        .track(choice.table)
        .watch(
            unlessKeysRevive(target, choice, bounds)
                .thenCompose(
                    safe ->
                        choice.view.read(
                            partition, target.offset, choice.read.end(), target.maxBytes)))
        .thenCompose(
            slice -> {
              Optional<ColdBatches> usable =
                  brokerHasIt ? slice.withoutGaps(target.offset) : Optional.of(slice);
              return usable
                  .map(records -> reported(target, records, bounds, start))
                  .orElse(
                      completedFuture(
                          new ColdAnswer.LeaveToBroker(new Range(target.offset, slice.next()))));
            });
  }

  private CompletableFuture<?> unlessKeysRevive(Target target, Choice choice, LogBounds bounds) {
    int partition = target.partition.partition();
    OffsetCoverage coverage = choice.view.coverage(partition).orElseThrow();
    return choice.view.isThaws()
            && choice.table.equals(target.topic.source())
            && target.topic.prefersArchive(choice.view, coverage)
            && coverage.end() < bounds.lastStable()
        ? archives.revivals().requireNoneRevived(choice.table, partition, coverage.end())
        : CompletableFuture.allOf();
  }

  /** A hole may enclose rows of other files. Read one at a time, they cross no lost offset. */
  private CompletableFuture<ColdAnswer> survivor(
      Target target, ReplaySnapshot view, Range hole, LogBounds bounds) {
    int partition = target.partition.partition();
    return view.read(partition, target.offset, target.offset + 1, target.maxBytes)
        .thenCompose(
            slice -> {
              if (slice.gap()) {
                slice.batches().release();
                throw new IllegalStateException(
                    "offsets %s are a hole, and the topic has `on-hole: fail`".formatted(hole));
              }
              return reported(
                  target, slice, bounds, view.coverage(partition).orElseThrow().start());
            });
  }

  /** librdkafka takes a reported end that equals its position for the real end. */
  private CompletableFuture<ColdAnswer> reported(
      Target target, ColdBatches slice, LogBounds bounds, long start) {
    return (slice.next() >= bounds.lastStable()
            ? archives.offsets().fresh(target.partition)
            : completedFuture(bounds))
        .whenComplete(
            (ends, failure) -> {
              if (failure != null) {
                slice.batches().release();
              }
            })
        .thenApply(ends -> new ColdAnswer.Records(slice, ends, start));
  }
}
