package dev.thaw.storage.replay;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.cache.MemoryBudget;
import dev.thaw.storage.replay.filter.SearchCaches;
import dev.thaw.storage.replay.plan.FilePlanner;
import dev.thaw.storage.replay.plan.SortedCopies;
import dev.thaw.storage.replay.plan.WindowPlanner;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.replay.tabletopic.TableTopicResources;
import dev.thaw.storage.table.parquet.ParquetResources;
import dev.thaw.storage.threads.DaemonThreads;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;

/** The one owner of a {@link ReplayService}'s threads, caches, buffer pools and counters. */
final class ReplayResources implements AutoCloseable {
  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final int MAX_QUEUED = 16_384;

  // Separate pools, so that stalled storage or a stalled catalog does not hold up cached reads.
  final ExecutorService refreshers = pool("thaw-refresh", 16);
  final ExecutorService offsetScanners = pool("thaw-scan", 8);
  final ExecutorService changelogUpkeep = pool("thaw-changelog", 2);
  private final ExecutorService openers = pool("thaw-plan", 8);
  private final ExecutorService loaders = pool("thaw-load", 16);
  private final ExecutorService sorters = pool("thaw-sort", SortedCopies.THREADS);

  /** These threads merge and search cached chunks. They never wait for storage. */
  final ExecutorService workers = pool("thaw-replay", CORES);

  /**
   * One core is left free, because a reply that waits for the scheduler idles its consumer. Also, a
   * thread that goes from one load to the next keeps its core, where a woken one may take the
   * reader's.
   */
  private final ExecutorService aheadDecoders = pool("thaw-decode", Math.max(1, CORES - 1));

  /** Compressing and searching are slower than any consumer, so they get every core. */
  private final ExecutorService aheadCompressors = pool("thaw-compress", CORES);

  /** Each table topic has two tasks here at most. One thread leaves the cores to consumers. */
  private final ScheduledExecutorService sidecars =
      new ScheduledThreadPoolExecutor(1, new DaemonThreads("thaw-sidecars"));

  final ParquetResources parquet = new ParquetResources(Math.min(8, CORES));
  final MemoryBudget budget;
  final ChunkCache cache;
  final FilePlanner trees;
  final WindowPlanner windows;
  final ReadAhead readAhead;
  final SearchCaches searches;
  final TableTopicResources tableTopics;

  ReplayResources(ReplaySettings settings) {
    long treeBytes = settings.memory() * 3 / 16;
    budget = new MemoryBudget(settings.memory() - treeBytes);
    cache =
        new ChunkCache(
            budget, loaders, run -> run.isSlowToDecode() ? aheadCompressors : aheadDecoders);
    SortedCopies copies =
        new SortedCopies(budget, cache, sorters, settings.spillFolder(), settings.spillLimit());
    trees = new FilePlanner(treeBytes, cache, copies, loaders);
    windows = new WindowPlanner(trees, openers);
    readAhead = new ReadAhead(cache, workers);
    searches = new SearchCaches(treeBytes / 4);
    tableTopics =
        new TableTopicResources(
            offsetScanners, sidecars, Math.max(settings.spillLimit(), budget.limit() / 16));
  }

  @Override
  public void close() {
    Stream.of(sidecars, refreshers, offsetScanners, changelogUpkeep, openers, sorters, loaders)
        .forEach(ExecutorService::shutdownNow);
    aheadDecoders.shutdown();
    aheadCompressors.shutdown();
    workers.shutdown();
    trees.close();
    cache.close();
    budget.close();
    parquet.close();
    try {
      // A sidecar that is being written ends at its next row.
      sidecars.awaitTermination(2, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static ExecutorService pool(String name, int threads) {
    return new ThreadPoolExecutor(
        threads,
        threads,
        0,
        SECONDS,
        new LinkedBlockingQueue<>(MAX_QUEUED),
        new DaemonThreads(name));
  }
}
