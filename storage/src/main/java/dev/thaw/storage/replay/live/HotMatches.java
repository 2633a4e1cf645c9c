package dev.thaw.storage.replay.live;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.storage.kafka.TopicFollower;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.filter.BoundFilter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a filter's source from Kafka, once for all its consumers. The source's leaders are not the
 * stand-in's, and a consumer may not be allowed to read it, so this takes Thaw's own connections.
 *
 * <p>A lane is a thread with a Kafka consumer, and has one {@link ScanCursor} in each partition
 * that it reads. Most readers are at the end of the log, and share the first lane. A second starts
 * for those that are further back, and they take turns on it. Lanes put what they find into a
 * {@link MatchCache}, pause when they are far ahead of their readers, and end when they have none.
 *
 * <p>It is thread-safe, and its public methods never block. One lock guards all its state, and is
 * never held while a lane polls or decodes.
 */
public final class HotMatches {
  private static final int LANES = 2;

  /** A wait ends after this long, so that none outlives its reader. */
  private static final Duration MAX_WAIT = Duration.ofSeconds(5);

  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(500);

  /**
   * Kafka's consumer keeps a fetch of each paused partition, so further ones are left out instead.
   */
  private static final int MAX_PAUSED = 16;

  /** What one poll gave for a partition. With a failure, it ends before the record that failed. */
  private record Scanned(TopicFollower.Polled matches, Optional<RuntimeException> failure) {}

  private record Place(int partition, long offset) {}

  /** Completes with the stretch that has the offset, or with nothing if the log lacks it. */
  private record Wait(CompletableFuture<Optional<ScanResult>> result, long began) {}

  private final String source;
  private final HotResources resources;
  private final Supplier<BoundFilter> filter;
  private final MatchCache cache = new MatchCache();
  private final Map<Place, Wait> waits = new LinkedHashMap<>();
  private final List<Map<Integer, ScanCursor>> lanes = new ArrayList<>();

  /** {@code filter} is asked before each poll's records are checked, and may block. */
  public HotMatches(String source, HotResources resources, Supplier<BoundFilter> filter) {
    this.source = source;
    this.resources = resources;
    this.filter = filter;
  }

  public synchronized boolean has(int partition, long offset) {
    return cache.has(partition, offset);
  }

  /**
   * Completes with about {@code maxBytes} of matches at most, or with nothing if the log lacks the
   * offset.
   */
  public synchronized CompletableFuture<Optional<ScanResult>> read(
      int partition, long offset, int maxBytes) {
    Optional<ScanResult> known = cache.read(partition, offset, maxBytes);
    if (known.isPresent()) {
      return completedFuture(known);
    }
    // The stretch comes with the answer, since a full cache may have dropped it already.
    return waitAt(new Place(partition, offset))
        .thenApply(
            found ->
                found.map(
                    stretch ->
                        fromCache(partition, offset, maxBytes)
                            .orElseGet(() -> stretch.from(offset))));
  }

  /** Completes, and never fails, when a read of the offset is worth another try. */
  public synchronized CompletableFuture<?> whenScanned(int partition, long offset) {
    return has(partition, offset)
        ? CompletableFuture.allOf()
        : waitAt(new Place(partition, offset))
            .exceptionallyCompose(
                failure ->
                    new CompletableFuture<Optional<ScanResult>>()
                        .completeOnTimeout(
                            Optional.empty(),
                            failure instanceof TimeoutException
                                ? 0
                                : PAUSE_AFTER_FAILURE.toMillis(),
                            MILLISECONDS));
  }

  /**
   * Returns nothing unless the offset has been scanned, and there is no match from there on so far.
   * The result completes, and never fails, when there may be one.
   */
  public Optional<CompletableFuture<?>> whenMatching(int partition, long offset) {
    return fromCache(partition, offset, 1)
        .filter(found -> found.records().isEmpty())
        .map(gap -> whenMatching(partition, gap.end(), System.nanoTime() + MAX_WAIT.toNanos()));
  }

  private CompletableFuture<?> whenMatching(int partition, long offset, long deadline) {
    return whenScanned(partition, offset)
        .thenCompose(
            scanned ->
                fromCache(partition, offset, 1)
                    .filter(found -> found.records().isEmpty() && System.nanoTime() - deadline < 0)
                    .map(
                        gap -> whenMatching(partition, gap.end(), deadline).thenApply(done -> true))
                    .orElse(completedFuture(true)));
  }

  private synchronized Optional<ScanResult> fromCache(int partition, long offset, int maxBytes) {
    return cache.read(partition, offset, maxBytes);
  }

  private CompletableFuture<Optional<ScanResult>> waitAt(Place place) {
    Wait wait =
        waits.computeIfAbsent(place, key -> new Wait(new CompletableFuture<>(), System.nanoTime()));
    provideCursor(place);
    return wait.result;
  }

  /** Does nothing if every lane is busy with the partition. The lanes then try again. */
  private void provideCursor(Place place) {
    for (Map<Integer, ScanCursor> lane : lanes) {
      ScanCursor cursor = lane.get(place.partition);
      if (cursor != null && cursor.willReach(place.offset)) {
        cursor.wantedUpTo(cursor.foundBytes);
        return;
      }
    }
    lanes.stream()
        .filter(lane -> !lane.containsKey(place.partition))
        .findFirst()
        .or(() -> lanes.size() < LANES ? Optional.of(startLane()) : Optional.empty())
        .or(
            () ->
                lanes.stream()
                    .filter(lane -> isFree(requireNonNull(lane.get(place.partition))))
                    .reduce((first, last) -> last))
        .ifPresent(
            lane -> lane.put(place.partition, new ScanCursor(place.partition, place.offset)));
  }

  private boolean isFree(ScanCursor cursor) {
    return (cursor.hasHadItsTurn() || isFarAhead(cursor))
        && waits.keySet().stream()
            .noneMatch(
                place -> place.partition == cursor.partition && cursor.willReach(place.offset));
  }

  private boolean isFarAhead(ScanCursor cursor) {
    int cursors = lanes.stream().mapToInt(Map::size).sum();
    return cursor.foundBytes - cursor.takenBytes > resources.share() / 4 / Math.max(1, cursors);
  }

  private Map<Integer, ScanCursor> startLane() {
    Map<Integer, ScanCursor> lane = new HashMap<>();
    if (lanes.isEmpty()) {
      resources.active.incrementAndGet();
    }
    lanes.add(lane);
    resources.threads.newThread(() -> run(lane)).start();
    return lane;
  }

  private void run(Map<Integer, ScanCursor> lane) {
    try (TopicFollower follower = new TopicFollower(resources.clientProperties, source)) {
      boolean hasWork = true;
      while (hasWork) {
        hasWork = pollOnce(lane, follower);
      }
    } catch (RuntimeException | Error e) {
      List<Wait> failed;
      synchronized (this) {
        end(lane);
        failed = List.copyOf(waits.values());
        waits.clear();
      }
      Throwable cause =
          new IllegalStateException("Thaw's own connection cannot filter topic " + source, e);
      failed.forEach(wait -> wait.result.completeExceptionally(cause));
    }
  }

  /** Returns false when the lane has ended. */
  private boolean pollOnce(Map<Integer, ScanCursor> lane, TopicFollower follower) {
    Map<Integer, ScanCursor> cursors;
    Map<Integer, Long> positions = new HashMap<>();
    Set<Integer> paused = new HashSet<>();
    synchronized (this) {
      if (resources.isClosed()) {
        throw new IllegalStateException("Thaw is stopping");
      }
      lane.values().removeIf(cursor -> cursor.isIdle() || isOvertaken(cursor));
      List.copyOf(waits.keySet()).forEach(this::provideCursor);
      if (lane.isEmpty()) {
        end(lane);
        return false;
      }
      cursors = Map.copyOf(lane);
      cursors.forEach((partition, cursor) -> positions.put(partition, cursor.position));
      List<Integer> ahead =
          cursors.values().stream()
              .filter(this::isFarAhead)
              .map(cursor -> cursor.partition)
              .sorted()
              .toList();
      paused.addAll(ahead.subList(0, Math.min(MAX_PAUSED, ahead.size())));
      ahead.stream().skip(MAX_PAUSED).forEach(positions::remove);
    }
    Map<Integer, Scanned> scanned = new HashMap<>();
    follower
        .poll(positions, paused)
        .forEach((partition, polled) -> scanned.put(partition, scan(partition, polled)));
    List<Runnable> answers = new ArrayList<>();
    synchronized (this) {
      cursors.forEach(
          (partition, cursor) -> advance(lane, cursor, scanned.get(partition), answers));
      cache.shrinkTo(resources.share());
      answer(
          (place, wait) -> System.nanoTime() - wait.began > MAX_WAIT.toNanos(),
          result ->
              result.completeExceptionally(
                  new TimeoutException("the brokers have sent nothing of topic " + source)),
          answers);
    }
    answers.forEach(Runnable::run);
    return true;
  }

  /**
   * A record that cannot be checked now, as when the registry is down, holds up only its partition.
   */
  private Scanned scan(int partition, TopicFollower.Polled polled) {
    BoundFilter bound = filter.get();
    List<KafkaRecord> kept = new ArrayList<>();
    for (KafkaRecord record : polled.records()) {
      try {
        // A record shares the memory of its whole fetch, which the cache must not keep alive.
        bound.keep(partition, List.of(record), bound.condition(), match -> kept.add(match.copy()));
      } catch (RuntimeException e) {
        return new Scanned(new TopicFollower.Polled(kept, record.offset()), Optional.of(e));
      }
    }
    return new Scanned(new TopicFollower.Polled(kept, polled.next()), Optional.empty());
  }

  private void advance(
      Map<Integer, ScanCursor> lane,
      ScanCursor cursor,
      @Nullable Scanned polled,
      List<Runnable> answers) {
    long next = polled == null ? cursor.position : polled.matches.next();
    Optional<RuntimeException> failure = polled == null ? Optional.empty() : polled.failure;
    if (next < 0 || (failure.isPresent() && next == cursor.published)) {
      lane.remove(cursor.partition, cursor);
      answer(
          (place, wait) -> place.partition == cursor.partition && cursor.willReach(place.offset),
          result ->
              failure.ifPresentOrElse(
                  result::completeExceptionally, () -> result.complete(Optional.empty())),
          answers);
      return;
    }
    cursor.position = next;
    List<KafkaRecord> records = polled == null ? List.of() : polled.matches.records();
    if (!records.isEmpty() || failure.isPresent() || cursor.hasGapToShow()) {
      ScanResult found = new ScanResult(records, cursor.position);
      Range scanned = new Range(cursor.published, cursor.position);
      cache.add(cursor, found);
      cursor.markPublished();
      answer(
          (place, wait) -> place.partition == cursor.partition && scanned.contains(place.offset),
          result -> result.complete(Optional.of(found)),
          answers);
    }
  }

  /** Ends some waits. Their readers run once the lock has been given up. */
  private void answer(
      BiPredicate<Place, Wait> isDue,
      Consumer<CompletableFuture<Optional<ScanResult>>> how,
      List<Runnable> answers) {
    waits
        .entrySet()
        .removeIf(
            entry -> {
              Wait wait = entry.getValue();
              return isDue.test(entry.getKey(), wait) && answers.add(() -> how.accept(wait.result));
            });
  }

  /** Whether another cursor has read on from here, or is about to. */
  private boolean isOvertaken(ScanCursor cursor) {
    return cursor.published == cursor.position
        && (cache.has(cursor.partition, cursor.position)
            || lanes.stream()
                .map(lane -> lane.get(cursor.partition))
                .anyMatch(
                    other ->
                        other != null && other != cursor && other.position == cursor.position));
  }

  private void end(Map<Integer, ScanCursor> lane) {
    if (lanes.removeIf(other -> other == lane) && lanes.isEmpty()) {
      resources.active.decrementAndGet();
      cache.shrinkTo(0);
    }
  }
}
