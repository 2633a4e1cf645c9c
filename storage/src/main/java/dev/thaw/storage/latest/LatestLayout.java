package dev.thaw.storage.latest;

import static java.util.stream.Collectors.toSet;
import static org.apache.iceberg.types.Types.NestedField.required;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.layout.BloomFilterColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;

/** What every table of latest rows has, whatever its topic. docs/format.md describes it. */
public final class LatestLayout {
  /** A field that comes from the archive has the archive's id plus this. */
  static final int ID_SHIFT = 100;

  static final Types.NestedField KEY_ID = required(1, "kafka_key_id", Types.BinaryType.get());
  static final Types.NestedField CHANGED_AT =
      required(2, "kafka_changed_at", Types.TimestampType.withZone());

  private static final Schema FIRST_SCHEMA = new Schema(KEY_ID, CHANGED_AT);
  private static final String METRICS = TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX;
  private static final String VERSION = "thaw.latest-version";
  private static final String TOPIC = "thaw.latest-of";

  private LatestLayout() {}

  public static Catalog.TableBuilder newTable(Catalog catalog, TableIdentifier id, String topic) {
    return catalog.buildTable(id, FIRST_SCHEMA).withProperties(properties(topic));
  }

  /** Stands in for a table that does not exist yet. */
  public static TableMetadata emptyTable(String topic) {
    return TableMetadata.newTableMetadata(
        FIRST_SCHEMA, PartitionSpec.unpartitioned(), "none", properties(topic));
  }

  /** Thaw replaces the rows of this table at will, so it must never take another for it. */
  public static void require(Table table, String topic) {
    String version = table.properties().get(VERSION);
    if (version == null || !topic.equals(table.properties().get(TOPIC))) {
      throw new UnusableTableException(
          "table %s exists, and does not hold the latest rows of topic %s. Rename that table, or give the topic another `table:`"
              .formatted(table.name(), topic));
    } else if (!version.equals("1")) {
      throw new UnusableTableException(
          "table %s has version %s, which a newer Thaw wrote. Upgrade, or drop the table to have it built again"
              .formatted(table.name(), version));
    } else if (table.specs().size() > 1 || TableUtil.formatVersion(table) != 2) {
      throw new UnusableTableException(
          "table %s must be unpartitioned and of format version 2. Drop it to have it built again"
              .formatted(table.name()));
    }
  }

  /** Returns the metadata with that schema, and with the archive's rules for its statistics. */
  public static TableMetadata withSchema(TableMetadata table, Schema schema) {

    // Iceberg refuses a rule for a column that the table does not have.
    Map<String, String> rules = ThawLayout.tableProperties();
    rules.keySet().removeIf(key -> !key.startsWith(METRICS) || namesMissingColumn(key, schema));
    rules.keySet().removeAll(table.properties().keySet());
    return TableMetadata.buildFrom(table)
        .setCurrentSchema(schema, Math.max(table.lastColumnId(), schema.highestFieldId()))
        .setProperties(rules)
        .removeProperties(
            table.properties().keySet().stream()
                .filter(key -> namesMissingColumn(key, schema))
                .collect(toSet()))
        .build();
  }

  private static boolean namesMissingColumn(String property, Schema schema) {
    return property.startsWith(METRICS)
        && schema.findField(property.substring(METRICS.length())) == null;
  }

  private static Map<String, String> properties(String topic) {
    Map<String, String> properties = ThawLayout.tableProperties();
    properties.keySet().removeIf(key -> namesMissingColumn(key, FIRST_SCHEMA));
    properties.keySet().removeAll(BloomFilterColumns.defaultProperties(ThawLayout.KEY).keySet());
    properties.put(METRICS + KEY_ID.name(), "counts");
    properties.put(TableProperties.PARQUET_COLUMN_STATS_ENABLED_PREFIX + KEY_ID.name(), "false");
    properties.put(
        TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX + KEY_ID.name(), "false");
    properties.put(VERSION, "1");
    properties.put(TOPIC, topic);
    return properties;
  }
}
