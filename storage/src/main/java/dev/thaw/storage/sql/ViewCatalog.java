package dev.thaw.storage.sql;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.github.benmanes.caffeine.cache.Scheduler;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.DeploymentIdentity;
import dev.thaw.storage.sql.hot.HotConsumerPool;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.settings.HotLimits;
import dev.thaw.storage.sql.settings.SqlListing;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.sql.settings.ViewKind;
import dev.thaw.storage.sql.view.ViewLoader;
import dev.thaw.storage.sql.view.ViewResources;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.threads.DaemonThreads;
import java.io.Closeable;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;

/**
 * A read-only Iceberg catalog with the namespaces hotset, coldset, merged and latest. It looks a
 * name up in the config, and leaves the load to that name's {@link ViewLoader}. A load blocks its
 * caller, and returns a table that is fixed at one snapshot. Any thread may call. The catalog owns
 * the Kafka clients and the threads that all views share.
 */
public final class ViewCatalog implements Catalog, SupportsNamespaces, Closeable {
  private static final int MAX_LOADERS = 1000;
  private static final int SCAN_THREADS = 4;

  private final Supplier<SqlListing> listing;
  private final CatalogSettings settings;
  private final ExecutorService scanThreads =
      Executors.newFixedThreadPool(SCAN_THREADS, new DaemonThreads("thaw-sql-offsets"));
  private final ViewResources resources;
  private final LoadingCache<ViewDefinition, ViewLoader> loaders;
  private @Nullable Catalog real;

  /** The catalog takes over {@code admin} and {@code scratch}, and closes them. */
  public ViewCatalog(
      Supplier<SqlListing> listing,
      Map<String, Object> clientProperties,
      Admin admin,
      CatalogSettings settings,
      DeploymentIdentity deployment,
      SchemaRegistry registry,
      ScratchFolder scratch,
      HotLimits limits) {
    this.listing = listing;
    this.settings = settings;
    this.resources =
        new ViewResources(
            admin,
            new HotConsumerPool(clientProperties),
            new ClaimLog(clientProperties, admin, deployment),
            this::real,
            registry,
            scratch,
            limits,
            scanThreads);
    this.loaders =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .scheduler(Scheduler.systemScheduler())
            .maximumSize(MAX_LOADERS)
            .expireAfterAccess(scratch.lifetime())
            .<ViewDefinition, ViewLoader>removalListener(
                (definition, loader, cause) -> requireNonNull(loader).release())
            .build(definition -> new ViewLoader(definition, resources));
  }

  @Override
  public List<Namespace> listNamespaces(Namespace parent) {
    if (parent.isEmpty()) {
      return Stream.of(ViewKind.values())
          .filter(listing.get()::has)
          .map(ViewKind::namespace)
          .toList();
    }
    require(parent);
    return List.of();
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(Namespace namespace) {
    // Iceberg looks up a null key in this map, which Map.of forbids.
    return Collections.singletonMap("comment", require(namespace).comment());
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    ViewKind view = require(namespace);
    NameLookup lookup = new NameLookup(resources);
    return listing.get().all(view, lookup::topics).stream()
        .filter(definition -> definition.isIn(view) && lookup.has(view, definition))
        .map(ViewDefinition::name)
        .distinct()
        .sorted()
        .map(name -> TableIdentifier.of(view.namespace(), name))
        .toList();
  }

  /** Answers without reading any record. */
  @Override
  public boolean tableExists(TableIdentifier id) {
    NameLookup lookup = new NameLookup(resources);
    ViewKind view = ViewKind.of(id.namespace()).orElse(null);
    return view != null && find(view, id, lookup).stream().anyMatch(each -> lookup.has(view, each));
  }

  /**
   * @throws UnusableTableException if trying again would not help
   */
  @Override
  public Table loadTable(TableIdentifier id) {
    ViewKind view = ViewKind.of(id.namespace()).orElseThrow(() -> noSuchTable(id));
    List<ViewDefinition> found = find(view, id, new NameLookup(resources));
    if (found.isEmpty()) {
      throw noSuchTable(id);
    }
    Optional<Table> table;
    try {
      if (found.size() > 1) {
        Stream<String> topics = found.stream().map(each -> each.topic().orElseThrow().name());
        throw new UnusableTableException(
            "it could be any of the topics %s. List them by name, and set `sql: {name: ...}`"
                .formatted(topics.sorted().toList()));
      }
      table = requireNonNull(loaders.get(found.get(0))).load(view);
    } catch (UnusableTableException e) {
      throw new UnusableTableException("cannot serve %s: %s".formatted(id, e.getMessage()));
    } catch (RuntimeException e) {
      throw new IllegalStateException("cannot load " + id, e);
    }
    return table.orElseThrow(() -> noSuchTable(id));
  }

  @Override
  public boolean dropTable(TableIdentifier id, boolean purge) {
    throw refused();
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    throw refused();
  }

  @Override
  public void createNamespace(Namespace namespace, Map<String, String> properties) {
    throw refused();
  }

  @Override
  public boolean dropNamespace(Namespace namespace) {
    throw refused();
  }

  @Override
  public boolean setProperties(Namespace namespace, Map<String, String> properties) {
    throw refused();
  }

  @Override
  public boolean removeProperties(Namespace namespace, Set<String> properties) {
    throw refused();
  }

  @Override
  public void close() {
    scanThreads.shutdownNow();
    loaders.invalidateAll();
    resources.consumers().close();
    resources.claims().close();
    resources.admin().close(Duration.ZERO);
    resources.scratch().close();
    synchronized (this) {
      if (real != null) {
        CatalogFactory.close(real);
      }
    }
  }

  private List<ViewDefinition> find(ViewKind view, TableIdentifier id, NameLookup lookup) {
    return listing.get().find(view, id.name().toLowerCase(Locale.ROOT), lookup::topics).stream()
        .filter(definition -> definition.isIn(view))
        .toList();
  }

  private synchronized Catalog real() {
    // The empty stand-in is not kept, because the archiver may create the catalog later.
    if (real == null && CatalogFactory.isMissing(settings)) {
      return CatalogFactory.openOrEmpty(settings);
    }
    if (real == null) {
      real = CatalogFactory.open(settings);
    }
    return real;
  }

  private ViewKind require(Namespace namespace) {
    return ViewKind.of(namespace)
        .filter(listing.get()::has)
        .orElseThrow(() -> new NoSuchNamespaceException("Namespace does not exist: %s", namespace));
  }

  private static NoSuchTableException noSuchTable(TableIdentifier id) {
    return new NoSuchTableException("Table does not exist: %s", id);
  }

  private static UnsupportedOperationException refused() {
    return new UnsupportedOperationException("this catalog is read-only");
  }
}
