package dev.thaw.storage.replay;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.cache.MemoryBudget;
import dev.thaw.storage.replay.plan.OffsetTreeCache;
import dev.thaw.storage.replay.plan.SortedCopies;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.parquet.StorageReadCounter;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** The tables of one catalog, and the threads and memory that read them. */
public final class ReplayService implements AutoCloseable {
  private static final int LOADERS = 16;
  private static final int REFRESHERS = 16;
  private static final int SURVEYORS = 8;
  private static final int MAX_QUEUED = 16_384;

  private final CatalogSettings catalogSettings;
  private final ContentsReaderFactory access;

  private final Object opening = new Object();
  private volatile @Nullable Catalog catalog;
  private volatile Consumer<TableBinding> onNewTable = table -> {};

  // Separate pools, so that stalled storage or a stalled catalog does not hold up cached reads.
  private final ExecutorService loaders = pool("thaw-load", LOADERS);
  private final ExecutorService refreshers = pool("thaw-refresh", REFRESHERS);
  private final ExecutorService surveyors = pool("thaw-survey", SURVEYORS);
  private final ExecutorService sorters = pool("thaw-sort", SortedCopies.LANES);
  private final ExecutorService cutters =
      pool("thaw-cut", Runtime.getRuntime().availableProcessors());

  /**
   * One core is left free: a reply that waits for the scheduler idles its consumer. And a thread
   * that goes from one load to the next keeps its core, where a woken one may take the reader's.
   */
  private final ExecutorService aheadDecoders =
      pool("thaw-decode", Math.max(1, Runtime.getRuntime().availableProcessors() - 1));

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(new DaemonThreads("thaw-refresh-timer"));

  private final ReplayResources readers;
  private final Cache<TableBinding, TableLoader> tables =
      Caffeine.newBuilder().expireAfterAccess(Duration.ofHours(1)).build();

  /** For tables that have their records' bytes. */
  public ReplayService(CatalogSettings catalogSettings, ReplaySettings settings) {
    this(catalogSettings, settings, ContentsReaderFactory.looking(Optional.empty()));
  }

  public ReplayService(
      CatalogSettings catalogSettings, ReplaySettings settings, ContentsReaderFactory access) {
    this.access = access;

    this.catalogSettings = catalogSettings;
    long outlineBytes = settings.memory() / 16;
    MemoryBudget budget = new MemoryBudget(settings.memory() - outlineBytes);
    ChunkCache cache = new ChunkCache(budget, loaders, aheadDecoders);
    SortedCopies copies =
        new SortedCopies(budget, cache, sorters, settings.spillFolder(), settings.spillLimit());
    this.readers =
        new ReplayResources(
            budget,
            cache,
            new OffsetTreeCache(outlineBytes, cache, copies, loaders),
            new ReadAhead(cache, cutters),
            cutters);
    long period = settings.refreshEvery().toMillis();
    timer.scheduleWithFixedDelay(
        () -> tables.asMap().values().forEach(TableLoader::refresh), period, period, MILLISECONDS);
  }

  /** Starts keeping a table fresh, if that has not begun yet. */
  public TableLoader track(TableBinding table) {
    return tables.get(
        table,
        key ->
            TableLoader.start(
                table.id(),
                this::catalog,
                access.reader(table, surveyors),
                readers,
                refreshers,
                () -> onNewTable.accept(table)));
  }

  /**
   * {@code listener} hears when a table is first loaded, or another has taken its name. It must not
   * block.
   */
  public void onNewTable(Consumer<TableBinding> listener) {
    onNewTable = listener;
  }

  /** The table's loader, if it is being kept fresh. */
  public Optional<TableLoader> tracked(TableBinding table) {
    return Optional.ofNullable(tables.getIfPresent(table));
  }

  /** The table itself, for a look that a view cannot give. It blocks. */
  public Table load(TableIdentifier id) {
    return catalog().loadTable(id);
  }

  public void untrack(TableBinding table) {
    tables.invalidate(table);
  }

  /** Stops keeping the other tables fresh. */
  public void keepOnly(Predicate<TableBinding> wanted) {
    tables.asMap().keySet().removeIf(wanted.negate());
  }

  /** Closes the spill files that are older than {@code age}. Their rows may have been erased. */
  public void dropSpilled(Duration age) {
    readers.outlines().dropSpilled(age);
  }

  /** Whether a read is waiting for memory that no cache can give up. */
  public boolean isShortOfMemory() {
    return readers.budget().hasWaiters();
  }

  /** The bytes that count against the memory budget now. */
  public long memoryUsed() {
    return readers.budget().used();
  }

  public ReadCounts counts() {
    return new ReadCounts(
        readers.cache().hits(),
        readers.cache().misses(),
        StorageReadCounter.requests(),
        StorageReadCounter.bytes());
  }

  @Override
  public void close() {
    Stream.of(timer, refreshers, surveyors, sorters, loaders).forEach(ExecutorService::shutdownNow);
    aheadDecoders.shutdown();
    cutters.shutdown();
    readers.outlines().close();
    readers.cache().close();
    Catalog open = catalog;
    if (open != null) {
      CatalogFactory.close(open);
    }
  }

  private Catalog catalog() {
    synchronized (opening) {
      Catalog open = catalog;
      if (open == null) {
        open = CatalogFactory.open(catalogSettings);
        catalog = open;
      }
      return open;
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
