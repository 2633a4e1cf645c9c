package dev.thaw.storage.safety.claims;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Every deployment's claims, as this process last read them from Kafka. Kafka outlives a lost
 * catalog, volume or config, so the claims tell a topic without history from one whose history Thaw
 * cannot find.
 *
 * <p>One thread does all the reading, and callers share its reads. {@link #of} never blocks. A
 * Kafka user that may not read the topic sees no claims and cannot write any, so it cannot trim.
 */
public final class ClaimLog implements AutoCloseable {
  public static final String TOPIC = "__thaw_history";
  private static final String ACCESS =
      "Thaw's own Kafka user needs CREATE, READ, WRITE and DESCRIBE_CONFIGS on topic " + TOPIC;

  private static final Logger LOG = LoggerFactory.getLogger(ClaimLog.class);
  private static final Duration REFRESH_EVERY = Duration.ofSeconds(5);
  private static final Duration PAUSE_AFTER_TIMEOUT = Duration.ofSeconds(30);
  private static final int MAX_TOPICS = 200_000;

  private record Outage(RuntimeException failure, Instant until) {}

  private final ClaimTopic topic;
  private final TopicClaims none;
  private final Map<String, TopicClaims> known = new ConcurrentHashMap<>();
  private final Map<String, SourceClaim> sources = new ConcurrentHashMap<>();
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(new DaemonThreads("thaw-claims"));
  private volatile boolean loaded;
  private volatile Consumer<String> onForgotten = name -> {};

  /** The last write that timed out, and when the next may be tried. */
  private final AtomicReference<Optional<Outage>> outage = new AtomicReference<>(Optional.empty());

  private @Nullable CompletableFuture<Optional<KafkaTopic>> nextRead;

  // Only the reading thread uses these.
  private @Nullable Uuid topicId;
  private long position;

  /** Reads nothing yet. It does not close {@code admin}. */
  public ClaimLog(
      Map<String, Object> clientProperties, Admin admin, DeploymentIdentity deployment) {
    this.topic = new ClaimTopic(clientProperties, admin);
    this.none = new TopicClaims(deployment, List.of());
  }

  /** Starts refreshing regularly, so that the claims are recent if Kafka stops answering. */
  public ClaimLog keepFresh() {
    thread.scheduleWithFixedDelay(this::refresh, 0, REFRESH_EVERY.toMillis(), MILLISECONDS);
    return this;
  }

  /** {@code listener} gets each topic whose claim this deployment forgets. It must not block. */
  public void onForgotten(Consumer<String> listener) {
    onForgotten = listener;
  }

  public TopicClaims of(String name) {
    return known.getOrDefault(name, none);
  }

  /** Returns the claim of a filtered topic, whichever deployment made it. */
  public Optional<SourceClaim> sourceOf(String name) {
    return Optional.ofNullable(sources.get(name));
  }

  /** The topics that have an active claim. */
  public List<String> topics() {
    return known.keySet().stream().filter(name -> !of(name).active().isEmpty()).sorted().toList();
  }

  /** The topics on which this deployment has an active claim. */
  public List<String> ownTopics() {
    return topics().stream().filter(name -> !of(name).own().isEmpty()).toList();
  }

  /** Whether some refresh has succeeded. Until then, the lack of a claim proves nothing. */
  public boolean isLoaded() {
    return loaded;
  }

  /** Completes once all earlier writes are known. The result says whether Thaw may read them. */
  public CompletableFuture<Boolean> refresh() {
    return read()
        .handle(
            (found, failure) -> {
              if (failure != null && !ErrorCauses.isA(AuthorizationException.class, failure)) {
                throw new IllegalStateException(
                    "cannot read topic %s, which says what history there is".formatted(TOPIC),
                    failure);
              }
              if (failure != null && !loaded) {
                LOG.warn(
                    "Thaw cannot remember which topics have history, and will not trim. {}",
                    ACCESS);
              }
              loaded = true;
              return failure == null;
            });
  }

  /** Blocks for a refresh. If that fails, returns the last known claims or, with none, throws. */
  public TopicClaims latestOf(String name) {
    try {
      refresh().join();
    } catch (CompletionException e) {
      if (!loaded) {
        throw e;
      }
    }
    return of(name);
  }

  /** Blocks until Kafka has the claims, which are all of one topic. */
  public void write(List<HistoryClaim> claims) {
    append(
        () ->
            claims.stream()
                .map(claim -> ClaimFormat.record(of(claim.topic()).merged(claim)))
                .toList());
    claims.forEach(claim -> update(claim.topic(), before -> before.with(claim)));
  }

  /** Blocks until Kafka has the claim, and it has been read back with any that came after it. */
  public void write(SourceClaim claim) {
    append(() -> List.of(SourceClaimFormat.record(claim)));
    read().join();
  }

  /** Throws if {@link #write} would be refused. It changes nothing. */
  public void requireWritable() {
    try {
      topic.requireWritable(read().join());
    } catch (RuntimeException e) {
      throw unwritable(e);
    }
  }

  @Override
  public synchronized void close() {
    if (!thread.isShutdown()) {
      // Closing waits for the read under way, whose consumer only that thread may touch.
      thread.execute(topic::close);
      thread.shutdown();
    }
  }

  /** The records are made once all earlier claims are known. */
  private void append(Supplier<List<Map.Entry<String, String>>> records) {
    refuseDuringOutage();
    try {
      Optional<KafkaTopic> found = read().join();
      topic.append(found, records.get());
      outage.set(Optional.empty());
    } catch (RuntimeException e) {
      boolean timedOut =
          ErrorCauses.isA(TimeoutException.class, e)
              || ErrorCauses.isA(org.apache.kafka.common.errors.TimeoutException.class, e);
      outage.set(
          timedOut
              ? Optional.of(new Outage(e, Instant.now().plus(PAUSE_AFTER_TIMEOUT)))
              : Optional.empty());
      throw unwritable(e);
    }
  }

  /** Lets one caller at a time wait for the timeout. If every topic did, none would be archived. */
  private void refuseDuringOutage() {
    Instant now = Instant.now();
    UnaryOperator<Outage> renew =
        last ->
            now.isBefore(last.until)
                ? last
                : new Outage(last.failure, now.plus(PAUSE_AFTER_TIMEOUT));
    Optional<Outage> before = outage.getAndUpdate(last -> last.map(renew));
    if (before.isPresent() && now.isBefore(before.get().until)) {
      throw unwritable(before.get().failure);
    }
  }

  private static IllegalStateException unwritable(RuntimeException cause) {
    return new IllegalStateException(
        ErrorCauses.isA(AuthorizationException.class, cause)
            ? ACCESS
            : "cannot write to topic " + TOPIC,
        cause);
  }

  private synchronized CompletableFuture<Optional<KafkaTopic>> read() {
    if (nextRead == null) {
      nextRead = completedFuture(this).thenApplyAsync(ClaimLog::catchUp, thread);
    }
    return nextRead;
  }

  private Optional<KafkaTopic> catchUp() {
    synchronized (this) {
      nextRead = null;
    }
    Optional<KafkaTopic> found = topic.find();
    Uuid foundId = found.map(present -> present.identity().topicId()).orElse(null);
    if (topicId != null && !topicId.equals(foundId)) {
      restore(found);
      position = 0;
    }
    topicId = foundId;
    found.ifPresent(present -> position = topic.read(present, position, this::take));
    return found;
  }

  /** Someone has deleted the topic, and this process may hold the last copy of its claims. */
  private void restore(Optional<KafkaTopic> found) {
    List<Map.Entry<String, String>> claims =
        Stream.concat(
                known.values().stream()
                    .flatMap(ofTopic -> ofTopic.entries().stream())
                    .filter(claim -> claim.isBy(none.viewer()))
                    .map(ClaimFormat::record),
                sources.values().stream().map(SourceClaimFormat::record))
            .toList();
    if (!claims.isEmpty()) {
      LOG.warn("Topic {} was deleted. Writing its {} claims again", TOPIC, claims.size());
      topic.append(found, claims);
    }
  }

  private void take(String key, Optional<String> value) {
    SourceClaimFormat.topicOf(key)
        .ifPresent(
            name -> {
              requireRoom(sources, name);
              sources.compute(
                  name,
                  (same, before) ->
                      value.map(text -> SourceClaimFormat.read(name, text)).orElse(null));
            });
    HistoryClaim claim = ClaimFormat.read(key, value.orElse("")).orElse(null);
    if (claim != null) {
      update(
          claim.topic(), before -> value.isPresent() ? before.with(claim) : before.without(claim));
      if (claim.forgotten() && claim.isBy(none.viewer())) {
        onForgotten.accept(claim.topic());
      }
    }
  }

  private void update(String name, UnaryOperator<TopicClaims> change) {
    requireRoom(known, name);
    known.compute(name, (key, before) -> change.apply(requireNonNullElse(before, none)));
  }

  private static void requireRoom(Map<String, ?> byTopic, String name) {
    if (byTopic.size() >= MAX_TOPICS && !byTopic.containsKey(name)) {
      throw new IllegalStateException("it has claims on more than %d topics".formatted(MAX_TOPICS));
    }
  }
}
