package dev.thaw.storage.replay;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.replay.load.ContentsReader;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.plan.PlanResources;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The entry to replay, for the tables of one catalog. {@link #track} gives a table's {@link
 * TableLoader}, and the loader gives the {@link ReplaySnapshot} to read from. It is thread-safe. A
 * timer refreshes the tables that are being read, and a few others in turn. A table that has not
 * been asked for in an hour is forgotten.
 */
public final class ReplayService implements AutoCloseable {

  /** A table counts as being read for this many periods after its last reader. */
  private static final int PERIODS_IN_USE = 12;

  /** Each period refreshes at most this many other tables, so that idle ones cost nothing more. */
  private static final int UNREAD_PER_PERIOD = 16;

  private final CatalogSettings catalogSettings;
  private final ContentsReaderFactory readers;

  private final Object opening = new Object();
  private volatile @Nullable Catalog catalog;
  private volatile Consumer<TableBinding> onNewTable = table -> {};

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(new DaemonThreads("thaw-refresh-timer"));

  private final ReplayResources resources;
  private final PlanStore store;
  private final PlanResources plans;
  private final Cache<TableBinding, TableLoader> tables =
      Caffeine.newBuilder().executor(Runnable::run).expireAfterAccess(Duration.ofHours(1)).build();

  /** Where the next period goes on among the unread tables. */
  private int turn;

  /** Creates a service without a schema registry, which writes nothing. */
  public ReplayService(CatalogSettings catalogSettings, ReplaySettings settings) {
    this(catalogSettings, settings, ContentsReaderFactory.readOnly(Optional.empty()));
  }

  public ReplayService(
      CatalogSettings catalogSettings, ReplaySettings settings, ContentsReaderFactory readers) {
    this.readers = readers;

    this.catalogSettings = catalogSettings;
    this.resources = new ReplayResources(settings);
    this.store =
        new PlanStore(
            settings.planFolder(),
            () -> CatalogFactory.openFiles(catalogSettings),
            readers.mayWrite());
    this.plans = new PlanResources(store, resources.offsetScanners);
    long period = settings.refreshEvery().toMillis();
    timer.scheduleWithFixedDelay(this::refreshTables, period, period, MILLISECONDS);
  }

  /** Starts keeping a table fresh, if that has not begun yet. */
  public TableLoader track(TableBinding table) {
    return tables.get(table, this::startLoader);
  }

  /** The listener hears of a first load, or of a table that was replaced. It must not block. */
  public void onNewTable(Consumer<TableBinding> listener) {
    onNewTable = listener;
  }

  /** Returns the table's loader, if it is being kept fresh. */
  public Optional<TableLoader> tracked(TableBinding table) {
    return Optional.ofNullable(tables.getIfPresent(table));
  }

  /** Loads the Iceberg table, for what a replay snapshot cannot tell. It blocks. */
  public Table loadTable(TableIdentifier id) {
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

  /**
   * How many partitions can each have a reply and some read-ahead in memory, at this fetch limit.
   */
  public int partitionsAtOnce(int fetchLimit) {
    // Less than a chunk cannot be held, and a reply is shared out if its limits are larger.
    long each = Math.min(1 << 20, Math.max(512 << 10, fetchLimit));
    return (int) Math.max(1, resources.budget.limit() / 3 / each);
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
    store.close();
    Catalog open = catalog;
    if (open != null) {
      CatalogFactory.close(open);
    }
  }

  ReplayResources resources() {
    return resources;
  }

  void refreshTables() {
    List<TableLoader> unread = new ArrayList<>();
    for (TableLoader loader : tables.asMap().values()) {
      if (loader.countUnread() <= PERIODS_IN_USE) {
        loader.refresh();
      } else {
        unread.add(loader);
      }
    }
    Collections.rotate(unread, -turn);
    turn = (turn + UNREAD_PER_PERIOD) % Math.max(1, unread.size());
    unread.stream().limit(UNREAD_PER_PERIOD).forEach(TableLoader::refresh);
    unread.stream().skip(UNREAD_PER_PERIOD).forEach(TableLoader::rest);
  }

  private TableLoader startLoader(TableBinding table) {
    ContentsReader contents = readers.reader(table, plans, resources);
    Runnable listener = () -> onNewTable.accept(table);
    return new TableLoader(table.id(), this::catalog, contents, resources, listener).start();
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
