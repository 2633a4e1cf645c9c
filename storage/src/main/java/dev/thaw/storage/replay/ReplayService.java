package dev.thaw.storage.replay;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** The tables of one catalog, and the threads and memory that read them. */
public final class ReplayService implements AutoCloseable {

  private final CatalogSettings catalogSettings;
  private final ContentsReaderFactory access;

  private final Object opening = new Object();
  private volatile @Nullable Catalog catalog;
  private volatile Consumer<TableBinding> onNewTable = table -> {};

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(new DaemonThreads("thaw-refresh-timer"));

  private final ReplayResources resources;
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
    this.resources = new ReplayResources(settings);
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
                access.reader(table, resources.offsetScanners),
                resources,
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
    resources.trees.dropSpilled(age);
  }

  /** Whether a read is waiting for memory that no cache can give up. */
  public boolean isShortOfMemory() {
    return resources.budget.hasWaiters();
  }

  /** The bytes that count against the memory budget now. */
  public long memoryUsed() {
    return resources.budget.used();
  }

  public ReadCounts counts() {
    return new ReadCounts(
        resources.cache.hits(),
        resources.cache.misses(),
        resources.parquet.requests(),
        resources.parquet.bytes());
  }

  @Override
  public void close() {
    timer.shutdownNow();
    resources.close();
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
}
