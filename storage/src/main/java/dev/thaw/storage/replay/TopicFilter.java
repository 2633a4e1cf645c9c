package dev.thaw.storage.replay;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.condition.ConditionException;
import dev.thaw.storage.failure.WrongFilterException;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.filter.BoundFilter;
import dev.thaw.storage.replay.filter.FieldCheck;
import dev.thaw.storage.replay.filter.SourceTable;
import dev.thaw.storage.replay.live.HotMatches;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.replay.settings.ReadOptions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * One filter, shared by all its readers. {@link ReplaySnapshot#filteredBy} runs it on cold records,
 * and {@link #readHot} on those in Kafka. It is thread-safe, and its public methods never block. No
 * record may be served until {@link #check} has passed.
 */
public final class TopicFilter {
  private static final Duration CHECK_AGAIN_AFTER = Duration.ofSeconds(5);

  /** A topic has two tables at most, and readers of an older schema end soon. */
  private static final int MAX_VERSIONS = 8;

  private record Hot(Uuid topicId, HotMatches matches) {}

  private final FilterSettings settings;
  private final FilterService service;
  private final Cache<List<Object>, BoundFilter> bound =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_VERSIONS).build();

  /**
   * Has true once every field was found with the table, and false once without: a column's name
   * need not be a field's.
   */
  private final Set<Boolean> foundFieldsIn = ConcurrentHashMap.newKeySet();

  private @Nullable CompletableFuture<?> lastCheck;
  private long lastCheckBegan;
  private @Nullable Hot hot;

  TopicFilter(FilterSettings settings, FilterService service) {
    this.settings = settings;
    this.service = service;
  }

  public FilterSettings settings() {
    return settings;
  }

  /** Fails, and says why, if the filter names a field that the source does not have. */
  public synchronized CompletableFuture<?> check() {
    if (lastCheck == null
        || (lastCheck.isDone()
            && System.nanoTime() - lastCheckBegan > CHECK_AGAIN_AFTER.toNanos()
            && (foundFieldsIn.isEmpty() || lastCheck.isCompletedExceptionally()))) {
      lastCheckBegan = System.nanoTime();
      lastCheck =
          settings
              .table()
              .map(table -> service.replay.track(table).firstLoad())
              .orElse(completedFuture(true))
              .thenRunAsync(this::checkedFilter, service.checkers);
    }
    return lastCheck;
  }

  /** Whether {@link #readHot} has its answer in memory. */
  public boolean hasHot(Uuid topicId, int partition, long offset) {
    return hot(topicId).has(partition, offset);
  }

  /**
   * Reads the matches from an offset below the log's last stable one. The result is as for a
   * filtered snapshot, or empty if Kafka does not have the offset after all.
   */
  public CompletableFuture<Optional<ColdBatches>> readHot(
      Uuid topicId, int partition, long offset, ReadOptions options) {
    return hot(topicId)
        .read(partition, offset, options.maxBytes())
        .thenApplyAsync(
            found ->
                found.map(
                    matches ->
                        new ColdBatches(
                            service.hot.batchesOf(matches.records(), options.style()),
                            matches.end(),
                            matches.records().isEmpty(),
                            false)),
            service.hot.workers());
  }

  /** Completes when the log has grown beyond the offset, or after a few seconds. */
  public CompletableFuture<?> whenHot(Uuid topicId, int partition, long offset) {
    return hot(topicId).whenScanned(partition, offset);
  }

  /** See {@link HotMatches#whenMatching(int, long)}. */
  public Optional<CompletableFuture<?>> whenMatching(Uuid topicId, int partition, long offset) {
    return hot(topicId).whenMatching(partition, offset);
  }

  BoundFilter boundTo(Optional<SourceTable> table) {
    try {
      return bound.get(
          table.map(SourceTable::version).orElse(List.of()),
          version -> new BoundFilter(settings, table, service.registry));
    } catch (ConditionException e) {
      throw new WrongFilterException("`where`, " + e.getMessage());
    }
  }

  /** A topic that was created again has other records at the same offsets. */
  private synchronized HotMatches hot(Uuid topicId) {
    if (hot == null || !hot.topicId.equals(topicId)) {
      hot = new Hot(topicId, new HotMatches(settings.source(), service.hot, this::checkedFilter));
    }
    return hot.matches;
  }

  /** Blocks for samples until every field has been found once. */
  private BoundFilter checkedFilter() {
    // Hot records can be filtered while the catalog is down. A cold read reports that itself.
    Optional<ReplaySnapshot> snapshot =
        settings
            .table()
            .map(service.replay::track)
            .flatMap(table -> table.firstLoad().thenApply(tried -> table.current()).join());
    if (snapshot.isEmpty() && settings.isOverTable()) {
      throw new IllegalStateException(
          "table %s cannot be loaded".formatted(settings.table().orElseThrow().id()));
    }
    BoundFilter filter = boundTo(snapshot.map(found -> found.contents().table()));
    if (foundFieldsIn.contains(snapshot.isPresent())) {
      return filter;
    }
    FieldCheck check = new FieldCheck(filter);
    for (Supplier<List<KafkaRecord>> sample :
        new SourceSamples(settings, service, snapshot).newestFirst()) {
      if (check.mistake().isPresent()) {
        check.see(sample.get());
      }
    }
    Optional<String> mistake = check.mistake();
    if (mistake.isPresent() && check.hasSeenRecords()) {
      throw new WrongFilterException(mistake.get());
    }
    if (mistake.isEmpty()) {
      foundFieldsIn.add(snapshot.isPresent());
    }
    return filter;
  }
}
