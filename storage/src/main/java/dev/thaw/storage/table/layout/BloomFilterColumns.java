package dev.thaw.storage.table.layout;

import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_ADAPTIVE_ENABLED;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES;
import static org.apache.iceberg.util.PropertyUtil.propertiesWithPrefix;
import static org.apache.iceberg.util.PropertyUtil.propertyAsBoolean;

import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.ColumnReplacement;
import dev.thaw.codec.columns.table.NameHandover;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Says which columns of an archive get Bloom filters. Iceberg's own table properties name them, so
 * that other engines' rewrites keep the filters. The key has one unless its property says no.
 */
public final class BloomFilterColumns {
  /** This is the first power of two above a twentieth of a row group. */
  private static final int MAX_BYTES = 256 << 10;

  private BloomFilterColumns() {}

  /** Without the limits, Parquet's library would give every chunk a filter of a whole MiB. */
  public static Map<String, String> defaultProperties(String keyName) {
    return Map.of(
        property(keyName),
        "true",
        PARQUET_BLOOM_FILTER_MAX_BYTES,
        String.valueOf(MAX_BYTES),
        PARQUET_BLOOM_FILTER_ADAPTIVE_ENABLED,
        "true");
  }

  public static String property(String column) {
    return PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + column;
  }

  public static String keyName(Table table) {
    return table.schema().findColumnName(ThawLayout.fieldId(table, ThawLayout.KEY));
  }

  /** Returns the names that the properties turn on, apart from the key's. Some may name nothing. */
  public static List<String> namedIn(Table table) {
    String key = keyName(table);
    return propertiesWithPrefix(table.properties(), PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX)
        .entrySet()
        .stream()
        .filter(entry -> Boolean.parseBoolean(entry.getValue()) && !entry.getKey().equals(key))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Returns the field id of each leaf that gets filters, with its name in the properties. */
  public static Map<Integer, String> leavesOf(Table table) {
    Map<Integer, String> leaves = new HashMap<>();
    String key = keyName(table);
    if (propertyAsBoolean(table.properties(), property(key), true)) {
      leaves.put(ThawLayout.fieldId(table, ThawLayout.KEY), key);
    }
    List<String> names = namedIn(table);
    if (!names.isEmpty()) {
      // A column that will replace a named one is filled before it has the name.
      for (Schema schema : List.of(table.schema(), afterReplacements(table))) {
        names.forEach(name -> leaf(schema, name).ifPresent(id -> leaves.put(id, name)));
      }
    }
    return leaves;
  }

  /** Returns the id of the leaf that a name means, if it can have a filter. */
  public static Optional<Integer> leaf(Schema schema, String name) {
    NestedField field = name.isEmpty() ? null : schema.findField(name);
    while (field != null && field.type().isListType()) {
      field = field.type().asListType().fields().get(0);
    }
    return Optional.ofNullable(field).filter(BloomFilterColumns::suits).map(NestedField::fieldId);
  }

  /** Returns the names that {@link #leaf} accepts, in their short form. */
  public static List<String> candidates(Schema schema) {
    return schema.idToName().values().stream()
        .map(name -> name.replace(".element", ""))
        .filter(name -> leaf(schema, name).isPresent())
        .distinct()
        .sorted()
        .toList();
  }

  /** Equal floating-point numbers can differ in their bits, so an engine could miss a row. */
  private static boolean suits(NestedField field) {
    return switch (field.type().typeId()) {
      case BOOLEAN, FLOAT, DOUBLE -> false;
      default -> field.type().isPrimitiveType();
    };
  }

  private static Schema afterReplacements(Table table) {
    TableMetadata metadata = ((HasTableOperations) table).operations().current();
    List<ColumnReplacement> pending = ColumnChanges.of(metadata).pending();
    return pending.isEmpty() ? table.schema() : NameHandover.give(metadata, pending).schema();
  }
}
