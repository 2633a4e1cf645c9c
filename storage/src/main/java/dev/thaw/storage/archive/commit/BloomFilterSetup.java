package dev.thaw.storage.archive.commit;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.table.layout.BloomFilterColumns;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Table;

/**
 * Puts a topic's {@code bloom-filters} into its table's properties, where every writer finds them.
 * A column need not exist yet, so that it has filters from its first file on.
 */
public final class BloomFilterSetup {
  private final Optional<List<String>> named;

  /** Given nothing, it leaves the named columns as they are. */
  public BloomFilterSetup(Optional<List<String>> named) {
    this.named = named;
  }

  /**
   * Also gives an older archive the properties of a new one. Call it only at the start: archivers
   * whose configs differ during a rollout must not keep undoing each other.
   */
  public void applyTo(ArchiveTable archive) {
    Table table = archive.iceberg();
    if (!missing(table).isEmpty() || !unwanted(table).isEmpty()) {
      archive.edit(edit -> edit.setProperties(missing(table)).removeProperties(unwanted(table)));
    }
  }

  /** Returns the names that get no filters with the table's present columns. */
  public List<String> unmatched(Table table) {
    return named.orElse(List.of()).stream()
        .filter(name -> BloomFilterColumns.leaf(table.schema(), name).isEmpty())
        .toList();
  }

  private Map<String, String> missing(Table table) {
    Map<String, String> missing =
        new HashMap<>(BloomFilterColumns.defaultProperties(BloomFilterColumns.keyName(table)));
    missing.keySet().removeAll(table.properties().keySet());
    named.orElse(List.of()).stream()
        .map(BloomFilterColumns::property)
        .filter(property -> !Boolean.parseBoolean(table.properties().get(property)))
        .forEach(property -> missing.put(property, "true"));
    return missing;
  }

  private Set<String> unwanted(Table table) {
    return BloomFilterColumns.namedIn(table).stream()
        .filter(name -> named.isPresent() && !named.get().contains(name))
        .map(BloomFilterColumns::property)
        .collect(toSet());
  }
}
