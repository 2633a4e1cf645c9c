package dev.thaw.app.config;

import dev.thaw.storage.table.catalog.CatalogSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads {@code catalog:}. Its keys are Iceberg's, so it checks only those that Thaw relies on. */
final class CatalogSection {
  private static final List<String> TYPES =
      List.of("jdbc", "rest", "glue", "hive", "hadoop", "nessie", "bigquery");
  private static final Pattern SCHEME = Pattern.compile("[a-zA-Z][\\w+.-]+:.*");

  private CatalogSection() {}

  static CatalogSettings read(YamlValue value) {
    YamlBlock catalog =
        new YamlBlock(value.source(), value.path(), value.line(), value.properties());
    Map<String, String> properties = new HashMap<>();
    catalog.entries().forEach((key, entry) -> properties.put(key, entry.rawText()));
    properties.remove("name");

    String uri = catalog.get("uri", YamlValue::text, "");
    if (!properties.containsKey("catalog-impl")) {
      properties.put(
          "type",
          uri.startsWith("jdbc:") && catalog.get("type").isEmpty()
              ? "jdbc"
              : type(catalog.require("type")));
    }
    String type = properties.getOrDefault("type", "");
    if (type.equals("jdbc") || type.equals("rest")) {
      properties.put("uri", absoluteUri(catalog.require("uri"), type));
    }
    // To a REST catalog, the warehouse is a name.
    if (type.equals("jdbc") || type.equals("hadoop")) {
      properties.put("warehouse", absoluteFolder(catalog.require("warehouse")));
    }
    return new CatalogSettings(catalog.get("name", YamlValue::text, "thaw"), properties);
  }

  private static String type(YamlValue value) {
    String type = value.text().toLowerCase(Locale.ROOT);
    if (!TYPES.contains(type)) {
      throw value.expected("one of " + String.join(", ", TYPES));
    }
    return type;
  }

  private static String absoluteUri(YamlValue value, String type) {
    String uri = value.text();
    if (!uri.startsWith(type.equals("jdbc") ? "jdbc:" : "http")) {
      throw value.error(
          type.equals("jdbc")
              ? "must be a JDBC URL, such as jdbc:sqlite:data/catalog.db"
              : "must be an http or https URL");
    }
    if (!uri.startsWith(CatalogSettings.SQLITE_PREFIX)) {
      return uri;
    }
    String[] fileAndQuery =
        uri.substring(CatalogSettings.SQLITE_PREFIX.length()).split("(?=\\?)", 2);
    if (fileAndQuery[0].isEmpty() || uri.contains(":memory:") || uri.contains("mode=memory")) {
      throw value.error("must name a file: a catalog in memory would lose the archive");
    }
    boolean isUrl = fileAndQuery[0].startsWith("file:");
    return CatalogSettings.SQLITE_PREFIX
        + (isUrl ? "file:" : "")
        + value.resolve(fileAndQuery[0].replaceFirst("^file:", ""))
        + (fileAndQuery.length > 1 ? fileAndQuery[1] : "");
  }

  static String absoluteFolder(YamlValue value) {
    String location = value.text();
    if (location.startsWith("file:")) {
      return "file://" + value.resolve(location.replaceFirst("^file:(//(localhost(?=/))?)?", ""));
    }
    return SCHEME.matcher(location).matches() ? location : "file://" + value.resolve(location);
  }
}
