package dev.thaw.storage.table.catalog;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;

/** An Iceberg catalog's name and properties, with paths already absolute. */
public record CatalogSettings(String name, Map<String, String> properties) {
  public static final String SQLITE_PREFIX = "jdbc:sqlite:";

  public CatalogSettings {
    properties = Map.copyOf(properties);
  }

  /** Returns settings for an SQLite catalog and a warehouse inside {@code folder}. */
  public static CatalogSettings embedded(Path folder) {
    String uri = SQLITE_PREFIX + folder.resolve("catalog.db");
    String warehouse = "file://" + folder.resolve("warehouse");
    return new CatalogSettings("thaw", Map.of("type", "jdbc", "uri", uri, "warehouse", warehouse));
  }

  /** Returns nothing if the warehouse is only a name, as it can be for a REST catalog. */
  public Optional<String> warehouseFolder() {
    return Optional.ofNullable(properties.get(CatalogProperties.WAREHOUSE_LOCATION))
        .filter(location -> location.matches("([a-zA-Z][\\w+.-]*:)?/.*"));
  }

  boolean isRest() {
    String type = properties.get(CatalogUtil.ICEBERG_CATALOG_TYPE);
    String impl = properties.get(CatalogProperties.CATALOG_IMPL);
    return impl == null
        ? CatalogUtil.ICEBERG_CATALOG_TYPE_REST.equalsIgnoreCase(type)
        : type == null && impl.equals(CatalogUtil.ICEBERG_CATALOG_REST);
  }

  boolean isPostgres() {
    return properties.getOrDefault(CatalogProperties.URI, "").startsWith("jdbc:postgresql:");
  }

  Optional<Path> sqliteFile() {
    String uri = properties.getOrDefault(CatalogProperties.URI, "");
    if (!uri.startsWith(SQLITE_PREFIX)) {
      return Optional.empty();
    }
    String location = uri.substring(SQLITE_PREFIX.length()).replaceFirst("\\?.*", "");
    return Optional.of(SyncingFileIO.localPath(location));
  }

  /** Names the catalog without its credentials. */
  @Override
  public String toString() {
    String uri = properties.get(CatalogProperties.URI);
    return uri == null
        ? "catalog " + name
        : "catalog "
            + name
            + " at "
            + uri.replaceFirst("[?;].*", "").replaceFirst("//[^/]*@", "//");
  }
}
