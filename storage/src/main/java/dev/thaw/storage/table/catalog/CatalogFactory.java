package dev.thaw.storage.table.catalog;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.io.FileIO;

/** Opens and closes catalogs. */
public final class CatalogFactory {
  /** The depth of namespaces, a table, its metadata folder and a file. */
  private static final int MAX_TABLE_DEPTH = 6;

  private static final String DEFAULT_IO = SyncingFileIO.class.getName();

  private CatalogFactory() {}

  /** Opens a catalog for writing. A missing SQLite file is created, unless it has been lost. */
  public static Catalog openOrCreate(CatalogSettings settings) {
    if (isMissing(settings)) {
      refuseIfLost(settings);
      SyncingFileIO.createFolder(requireNonNull(settings.sqliteFile().orElseThrow().getParent()));
    }
    return build(settings);
  }

  /** Creates the catalog if it is an SQLite file that does not exist. */
  public static void createIfMissing(CatalogSettings settings) {
    if (isMissing(settings)) {
      close(openOrCreate(settings));
    }
  }

  /** Opens a catalog without changing anything. One that was never created has no tables. */
  public static Catalog openOrEmpty(CatalogSettings settings) {
    if (!isMissing(settings)) {
      return build(settings);
    }
    refuseIfLost(settings);
    RequiredJars.check(settings);
    return CatalogUtil.loadCatalog(
        InMemoryCatalog.class.getName(), settings.name(), Map.of(), null);
  }

  /** Opens a catalog for reading. A new, empty SQLite file would pass for "there is no history". */
  public static Catalog open(CatalogSettings settings) {
    if (isMissing(settings)) {
      throw new NotFoundException("%s does not exist yet. `thaw archive` creates it", settings);
    }
    return build(settings);
  }

  /** Opens the catalog's storage, for files that belong to no table. */
  public static FileIO openFiles(CatalogSettings settings) {
    RequiredJars.check(settings);
    String impl = settings.properties().getOrDefault(CatalogProperties.FILE_IO_IMPL, DEFAULT_IO);
    return CatalogUtil.loadFileIO(impl, settings.properties(), null);
  }

  public static void close(Catalog catalog) {
    if (catalog instanceof Closeable closeable) {
      try {
        closeable.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Whether the catalog is an SQLite file that does not exist. */
  public static boolean isMissing(CatalogSettings settings) {
    return settings.sqliteFile().filter(file -> !Files.exists(file)).isPresent();
  }

  /** Throws if a missing catalog had archives. A new one would tell consumers they have none. */
  public static void refuseIfLost(CatalogSettings settings) {
    String location = settings.properties().getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, "");
    if (!SyncingFileIO.isLocal(location) || !Files.isDirectory(SyncingFileIO.localPath(location))) {
      return;
    }
    try (Stream<Path> files = Files.walk(SyncingFileIO.localPath(location), MAX_TABLE_DEPTH)) {
      // Another archiver may have created both just now.
      if (files.anyMatch(file -> String.valueOf(file.getFileName()).matches("thaw-.*\\.avro"))
          && isMissing(settings)) {
        throw new NotFoundException(
            "%s does not exist, but its warehouse %s has archives. Restore the file, or set another"
                + " warehouse",
            settings, location);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the warehouse " + location, e);
    }
  }

  private static Catalog build(CatalogSettings settings) {
    Map<String, String> properties = new HashMap<>(settings.properties());
    properties.putIfAbsent(CatalogProperties.FILE_IO_IMPL, DEFAULT_IO);
    if (settings.sqliteFile().isPresent()) {
      properties.putIfAbsent("jdbc.busy_timeout", "30000");
      // FULL does not sync the journal's removal, so a power cut could undo the last commit.
      properties.putIfAbsent("jdbc.synchronous", "EXTRA");
    }
    if (settings.isPostgres()) {
      // The driver would wait for ever on a server that has vanished. These are in seconds.
      properties.putIfAbsent("jdbc.socketTimeout", "60");
      properties.putIfAbsent("jdbc.loginTimeout", "30");
    }
    try {
      RequiredJars.check(settings);
      if (settings.isRest()) {
        Catalog catalog = new RenewingCatalog();
        catalog.initialize(settings.name(), properties);
        return catalog;
      }
      return CatalogUtil.buildIcebergCatalog(settings.name(), properties, null);
    } catch (RuntimeException e) {
      throw new IllegalStateException("cannot open " + settings, e);
    }
  }
}
