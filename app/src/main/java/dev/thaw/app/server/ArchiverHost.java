package dev.thaw.app.server;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.storage.archive.ArchiveService;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.table.catalog.CatalogFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The archiver of a running Thaw. It starts when the config first has a topic to archive. */
final class ArchiverHost implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ArchiverHost.class);

  private final LiveConfig config;
  private final ArchiverContext.Listener listener;
  private @Nullable ArchiveService service;

  ArchiverHost(LiveConfig config, ArchiverContext.Listener listener) {
    this.config = config;
    this.listener = listener;
  }

  /** Creates a missing catalog, so that a first start does not begin with an error about it. */
  void createCatalog() {
    try {
      if (config.get().topics().archivesAny()) {
        CatalogFactory.createIfMissing(config.get().catalog());
      }
    } catch (RuntimeException e) {
      LOG.debug("The archiver will report this", e);
    }
  }

  /** Starts the archiver, or tells it that the config has changed. */
  synchronized void applyConfig() {
    if (service != null) {
      service.reconfigure();
    } else if (config.get().topics().archivesAny()) {
      service = new ArchiveService(ArchiverSetup.sources(config), listener).start();
    }
  }

  @Override
  public synchronized void close() {
    if (service != null) {
      service.close();
    }
  }
}
