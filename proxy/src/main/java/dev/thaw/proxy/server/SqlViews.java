package dev.thaw.proxy.server;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.proxy.config.Config;
import dev.thaw.storage.catalog.Catalogs;
import dev.thaw.storage.catalog.SyncingFileIO;
import dev.thaw.storage.scratch.Scratch;
import dev.thaw.storage.sql.SqlSettings;
import dev.thaw.storage.sql.ViewCatalog;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Optional;
import java.util.function.Supplier;

/** Opens the SQL views of a config. */
public final class SqlViews {
  private SqlViews() {}

  /**
   * For a query in this process. Its scratch files go to a local folder, which the caller removes.
   */
  public static ViewCatalog openPrivate(Config config, Path scratchFolder) {
    return open(
        config,
        new Scratch(
            Optional.of("file://" + scratchFolder.toAbsolutePath()),
            SqlSettings.DEFAULT_KEEP,
            SyncingFileIO::new,
            InstantSource.system()));
  }

  /** For engines elsewhere, which read scratch files from the warehouse. */
  public static Scratch sharedScratch(Config config) {
    return new Scratch(
        config.sql().scratch(),
        config.sql().keep(),
        () -> Catalogs.openFiles(config.catalog()),
        InstantSource.system());
  }

  public static ViewCatalog open(Config config, Scratch scratch) {
    return following(() -> config, scratch);
  }

  static ViewCatalog following(Supplier<Config> live, Scratch scratch) {
    Config config = live.get();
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
