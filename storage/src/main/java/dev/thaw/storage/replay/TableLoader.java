package dev.thaw.storage.replay;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.load.ContentsReader;
import dev.thaw.storage.replay.load.TopicContents;
import dev.thaw.storage.table.plan.TablePlan;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one table's {@link ReplaySnapshot} fresh. A load refreshes the Iceberg table and, if that
 * has changed, has a {@link ContentsReader} work out the topic's contents.
 *
 * <p>It is thread-safe and never blocks. One load runs at a time, on a refresh thread. All who call
 * {@link #refresh} meanwhile share the next load, so none of them gets one that began before the
 * call.
 *
 * <p>A table that nobody reads may be left to {@link #rest}, and its snapshot then grows old. The
 * next reader finds it as if it had never been loaded, so no reader sees that snapshot unless the
 * catalog fails or stalls.
 */
public final class TableLoader {
  private static final Logger LOG = LoggerFactory.getLogger(TableLoader.class);

  /** How often a table is loaded while somebody waits for it to change. */
  private static final Duration SOON = Duration.ofMillis(500);

  private static final int NEVER_READ = 1_000_000;

  private final TableIdentifier id;
  private final Supplier<Catalog> catalog;
  private final ContentsReader contents;
  private final ReplayResources resources;

  private final Runnable onNewTable;
  private volatile WakingLoad waking = new WakingLoad(completedFuture(true), false);
  private volatile boolean isResting;

  /** Counts the refresh periods since a reader last asked. */
  private volatile int unreadPeriods = NEVER_READ;

  private volatile @Nullable ReplaySnapshot snapshot;
  private final Map<Integer, Long> logStarts = new ConcurrentHashMap<>();
  private CompletableFuture<Boolean> soon = completedFuture(true);
  private volatile OptionalLong loadBegan = OptionalLong.empty();
  private volatile boolean lastLoadWorked;
  private @Nullable CompletableFuture<Optional<ReplaySnapshot>> next;

  // Only the running load uses these.
  private @Nullable Table table;
  private @Nullable TableMetadata snapshotMetadata;
  private long unplaced;
  private String lastProblem = "";

  TableLoader(
      TableIdentifier id,
      Supplier<Catalog> catalog,
      ContentsReader contents,
      ReplayResources resources,
      Runnable onNewTable) {
    this.onNewTable = onNewTable;
    this.id = id;
    this.catalog = catalog;
    this.contents = contents;
    this.resources = resources;
  }

  TableLoader start() {
    waking = new WakingLoad(refresh(), false);
    return this;
  }

  /** Returns the snapshot to read from. It may lack the latest commits. */
  public Optional<ReplaySnapshot> current() {
    return use().isUnderWay() ? Optional.empty() : lastLoaded();
  }

  /** Returns the last snapshot of any age, and does not end a rest. It must not be served. */
  public Optional<ReplaySnapshot> lastLoaded() {
    return Optional.ofNullable(snapshot);
  }

  /** Whether nobody reads the table, so that it is seldom refreshed, and its last load worked. */
  public boolean isResting() {
    return isResting && lastLoadWorked;
  }

  /** Whether the table cannot be loaded now, so that {@link #current} may be of any age. */
  public boolean mayBeStale() {
    OptionalLong began = loadBegan;
    return use().isUnderWay()
        || !lastLoadWorked
        || (began.isPresent()
            && System.nanoTime() - began.getAsLong() > WakingLoad.SLOW_LOAD.toNanos());
  }

  /**
   * Completes when the first load since any rest has ended, well or badly, or has taken too long.
   */
  public CompletableFuture<Boolean> firstLoad() {
    return use().tried();
  }

  /** Completes with a load that begins after this call. It is empty if the table is missing. */
  public CompletableFuture<Optional<ReplaySnapshot>> refresh() {
    CompletableFuture<Optional<ReplaySnapshot>> result;
    synchronized (this) {
      if (next == null) {
        next = new CompletableFuture<>();
      }
      result = next;
    }
    startNext();
    return result;
  }

  /** Refreshes, and notes that Kafka's log started at {@code logStart} before the load began. */
  public CompletableFuture<Optional<ReplaySnapshot>> refreshAfter(int partition, long logStart) {
    return refresh()
        .thenApply(
            loaded -> {
              logStarts.merge(partition, logStart, Math::max);
              return loaded;
            });
  }

  /** Whether the snapshot was loaded after Kafka had dropped all below {@code logStart}. */
  public boolean wasLoadedAfter(int partition, long logStart) {
    return logStarts.getOrDefault(partition, 0L) >= logStart;
  }

  /** Completes with whether a load, begun in a moment, worked. All who wait share that load. */
  public synchronized CompletableFuture<Boolean> refreshSoon() {
    if (soon.isDone()) {
      soon =
          completedFuture(this)
              .thenComposeAsync(
                  TableLoader::refresh,
                  CompletableFuture.delayedExecutor(SOON.toMillis(), MILLISECONDS, Runnable::run))
              .handle((loaded, failure) -> failure == null);
    }
    return soon;
  }

  /** Loads the table again if the read fails, because its files may have been expired. */
  public <T> CompletableFuture<T> refreshOnFailure(CompletableFuture<T> read) {
    return read.exceptionallyCompose(
        failure -> {
          refreshSoon();
          return failedFuture(failure);
        });
  }

  /** Counts a period, and returns how many have passed without a reader. */
  int countUnread() {
    int count = Math.min(unreadPeriods + 1, NEVER_READ);
    unreadPeriods = count;
    return count;
  }

  /** Notes that a refresh was left out. */
  void rest() {
    isResting = true;
  }

  private WakingLoad use() {
    // Every fetch comes here, and a write would be dear.
    if (unreadPeriods != 0) {
      unreadPeriods = 0;
    }
    if (isResting) {
      endRest();
    }
    return waking;
  }

  private synchronized void endRest() {
    if (isResting) {
      waking = new WakingLoad(refresh(), snapshot != null);
      isResting = false;
    }
  }

  private void startNext() {
    CompletableFuture<Optional<ReplaySnapshot>> result;
    synchronized (this) {
      if (loadBegan.isPresent() || next == null) {
        return;
      }
      loadBegan = OptionalLong.of(System.nanoTime());
      result = next;
      next = null;
    }
    completedFuture(this)
        .thenApplyAsync(TableLoader::load, resources.refreshers)
        .whenComplete(
            (loaded, failure) -> {
              synchronized (this) {
                lastLoadWorked = failure == null;
                loadBegan = OptionalLong.empty();
              }
              if (failure == null) {
                result.complete(loaded);
              } else {
                result.completeExceptionally(failure);
              }
              startNext();
            });
  }

  private Optional<ReplaySnapshot> load() {
    // After a failure the table is loaded anew: it may have been dropped and created again.
    Table loaded = table;
    table = null;
    try {
      if (loaded == null) {
        loaded = resources.parquet.attach(catalog.get().loadTable(id));
      } else {
        loaded.refresh();
      }
      TableMetadata metadata = ((HasTableOperations) loaded).operations().current();
      Optional<TablePlan.Edges> edges = Optional.empty();
      if (metadata != snapshotMetadata || contents.isOutdated(catalog.get())) {
        edges =
            update(loaded)
                .planned()
                .map(planned -> planned.plan().edges())
                .filter(found -> !found.isFinal());
        // Edges that are not final are looked for again, at once unless a file is the reason.
        snapshotMetadata = edges.isPresent() ? null : metadata;
        edges.filter(found -> found.failure().isEmpty()).ifPresent(found -> refreshSoon());
      }
      table = loaded;
      report(
          edges.flatMap(TablePlan.Edges::failure).map(ErrorCauses::describe).orElse(""),
          "read all of");
    } catch (NoSuchTableException e) {
      snapshot = null;
      snapshotMetadata = null;
    } catch (RuntimeException e) {
      if (e instanceof UnusableTableException) {
        snapshot = null;
        snapshotMetadata = null;
      }
      report(ErrorCauses.describe(e), "load");
      throw new IllegalStateException("cannot load table " + id, e);
    }
    return lastLoaded();
  }

  private TopicContents update(Table loaded) {
    TopicContents found = contents.read(catalog.get(), loaded);
    boolean isNew =
        lastLoaded().filter(before -> before.tableUuid().equals(loaded.uuid())).isEmpty();
    snapshot = new ReplaySnapshot(loaded.name(), found, resources);
    if (isNew) {
      onNewTable.run();
    }
    if (found.fidelity().unplaced() > unplaced) {
      LOG.warn(
          "Table {} has {} rows without a partition or an offset, which are not served",
          id,
          found.fidelity().unplaced());
    }
    unplaced = found.fidelity().unplaced();
    return found;
  }

  private void report(String problem, String action) {
    if (!problem.equals(lastProblem)) {
      if (problem.isEmpty()) {
        LOG.info("Table {} can be read again", id);
      } else {
        LOG.error("Cannot {} table {}: {}", action, id, problem);
      }
      lastProblem = problem;
    }
  }
}
