package dev.thaw.app.server;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.sql.ViewCatalog;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.settings.SqlSettings;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.SyncingFileIO;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Optional;
import java.util.function.Supplier;

/** Opens the SQL views of a config. */
public final class SqlViews {
  private SqlViews() {}

  /** Opens views for this process. The caller removes their local scratch folder. */
  public static ViewCatalog openPrivate(ThawConfig config, Path scratchFolder) {
    return open(
        config,
        new ScratchFolder(
            Optional.of("file://" + scratchFolder.toAbsolutePath()),
            SqlSettings.DEFAULT_KEEP,
            SyncingFileIO::new,
            InstantSource.system()));
  }

  /** Returns the scratch folder that other engines can read, by default in the warehouse. */
  public static ScratchFolder sharedScratch(ThawConfig config) {
    return new ScratchFolder(
        config.sql().scratch(),
        config.sql().keep(),
        () -> CatalogFactory.openFiles(config.catalog()),
        InstantSource.system());
  }

  public static ViewCatalog open(ThawConfig config, ScratchFolder scratch) {
    return openLive(() -> config, scratch);
  }

  static ViewCatalog openLive(Supplier<ThawConfig> live, ScratchFolder scratch) {
    ThawConfig config = live.get();
    return new ViewCatalog(
        () -> live.get().listing(),
        config.kafka().clientProperties(),
        config.kafka().newAdmin(),
        config.catalog(),
        config.deployment(),
        new SchemaRegistry(config.registry()),
        scratch,
        config.sql().limits());
  }
}
