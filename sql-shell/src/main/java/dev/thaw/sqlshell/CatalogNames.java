package dev.thaw.sqlshell;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.storage.failure.NearestWord;
import dev.thaw.storage.sql.settings.ViewKind;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;

/** The catalog's names, matched in any case. It loads no table. */
final class CatalogNames {
  static final String DEFAULT_NAMESPACE = ViewKind.MERGED.toString();

  private static final int MAX_SUGGESTIONS = 10;

  private final Catalog catalog;
  private final Map<String, List<String>> listed = new HashMap<>();

  CatalogNames(Catalog catalog) {
    this.catalog = catalog;
  }

  List<String> namespaces() {
    return ((SupportsNamespaces) catalog)
        .listNamespaces().stream().map(Namespace::toString).sorted().toList();
  }

  /** Returns the namespace that a node of the parse tree names or implies. */
  String namespace(JsonNode reference) {
    String written = reference.path("schema_name").asText();
    String prefix = reference.path("catalog_name").asText();
    if (!prefix.isEmpty()) {
      written = prefix + "." + written;
    }
    String namespace = written.isEmpty() ? DEFAULT_NAMESPACE : written.toLowerCase(Locale.ROOT);
    if (!namespaces().contains(namespace)) {
      throw new QueryException(
          "there is no namespace %s. There are: %s"
              .formatted(written, String.join(", ", namespaces())));
    }
    return namespace;
  }

  List<String> tables(String namespace) {
    return listed.computeIfAbsent(
        namespace,
        key ->
            catalog.listTables(Namespace.of(key)).stream()
                .map(TableIdentifier::name)
                .sorted()
                .toList());
  }

  TableIdentifier table(JsonNode reference) {
    String namespace = namespace(reference);
    String name = reference.path("table_name").asText();
    // Try the usual name first, since a listing may need brokers that this table does not.
    TableIdentifier usual = TableIdentifier.of(namespace, name.toLowerCase(Locale.ROOT));
    if (catalog.tableExists(usual)) {
      return usual;
    }
    return tables(namespace).stream()
        .filter(name::equalsIgnoreCase)
        .findFirst()
        .map(found -> TableIdentifier.of(namespace, found))
        .orElseThrow(
            () ->
                new QueryException(
                    "there is no table %s.%s. %s"
                        .formatted(namespace, name, alternatives(namespace, name))));
  }

  private String alternatives(String namespace, String name) {
    List<String> tables = tables(namespace);
    if (tables.isEmpty()) {
      return namespace + " has no tables";
    }

    return tables.stream()
        .sorted(NearestWord.nearestFirst(name))
        .limit(MAX_SUGGESTIONS)
        .collect(
            joining(", ", namespace + " has: ", tables.size() > MAX_SUGGESTIONS ? ", ..." : ""));
  }
}
