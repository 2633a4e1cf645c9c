package dev.thaw.storage.table.catalog;

import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;

/** Says which jars a catalog lacks and where they go. Iceberg would only name a constructor. */
final class RequiredJars {
  private static final Map<String, String> CATALOG_CLASSES =
      Map.of(
          "glue", CatalogUtil.ICEBERG_CATALOG_GLUE,
          "hive", CatalogUtil.ICEBERG_CATALOG_HIVE,
          "nessie", CatalogUtil.ICEBERG_CATALOG_NESSIE,
          "bigquery", CatalogUtil.ICEBERG_CATALOG_BIGQUERY);

  private RequiredJars() {}

  static void check(CatalogSettings settings) {
    Map<String, String> properties = settings.properties();
    String type = properties.getOrDefault(CatalogUtil.ICEBERG_CATALOG_TYPE, "");
    Optional.ofNullable(CATALOG_CLASSES.get(type))
        .ifPresent(name -> requireClass(name, "`type: " + type + "`"));
    for (String key : List.of(CatalogProperties.CATALOG_IMPL, CatalogProperties.FILE_IO_IMPL)) {
      Optional.ofNullable(properties.get(key))
          .ifPresent(name -> requireClass(name, "`" + key + ": " + name + "`"));
    }
    // Another FileIO may reach the same scheme with other jars.
    if (!properties.containsKey(CatalogProperties.FILE_IO_IMPL)) {
      settings.warehouseFolder().ifPresent(CloudProvider::requireJarsFor);
    }
    if (type.equals(CatalogUtil.ICEBERG_CATALOG_TYPE_JDBC)) {
      requireDriver(properties.getOrDefault(CatalogProperties.URI, ""));
    }
  }

  private static void requireClass(String name, String user) {
    if (!CloudProvider.isOnClassPath(name)) {
      CloudProvider.ofClass(name).ifPresent(cloud -> cloud.requireJars(user));
      throw new IllegalStateException(
          user + " needs jars that Thaw does not include. Name them in THAW_CLASSPATH");
    }
  }

  private static void requireDriver(String uri) {
    try {
      DriverManager.getDriver(uri);
    } catch (SQLException e) {
      throw new IllegalStateException(
          "no JDBC driver takes this URL. Thaw includes those of PostgreSQL and SQLite. Name"
              + " another's jar in THAW_CLASSPATH");
    }
  }
}
