package dev.thaw.storage.table.layout;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.layout.TableLayout.Role;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The layout of the tables that Thaw writes. docs/format.md describes it. */
public final class ThawLayout {
  public static final String NAME = "thaw";

  public static final String PARTITION = "kafka_partition";
  public static final String OFFSET = "kafka_offset";
  public static final String TIMESTAMP = "kafka_timestamp";
  public static final String TIMESTAMP_MS = "kafka_timestamp_ms";
  public static final String TIMESTAMP_TYPE = "kafka_timestamp_type";
  public static final String LEADER_EPOCH = "kafka_leader_epoch";
  public static final String ARCHIVED_AT = "kafka_archived_at";
  public static final String KEY = "kafka_key";
  public static final String VALUE = "kafka_value";
  public static final String HEADERS = "kafka_headers";

  /** Only a table with typed columns has this column. */
  public static final String ERROR = ColumnNames.ERROR;

  /** A field of each header, which a table gets with its first key that is not UTF-8. */
  public static final String HEADER_KEY_BYTES = "key_bytes";

  /** A table gets these two columns when it first stores values only as typed columns. */
  public static final String FORM = "kafka_form";

  public static final String FORM_CHOICES = "kafka_form_choices";

  private static final String HEADER_KEY = HEADERS + ".element.key";
  private static final String HEADER_VALUE = HEADERS + ".element.value";

  /** A table property that makes proxies use the archive-end watermark, whatever their config. */
  public static final String PREFER_ARCHIVE = "thaw.prefer-archive";

  /** A table property with the codec of the topic's batches, when the archiver last looked. */
  public static final String PRODUCER_CODEC = "thaw.producer-compression";

  public static final Schema SCHEMA =
      new Schema(
          required(1, PARTITION, Types.IntegerType.get()),
          required(2, OFFSET, Types.LongType.get()),
          optional(3, TIMESTAMP, Types.TimestampType.withZone()),
          required(4, TIMESTAMP_MS, Types.LongType.get()),
          required(5, TIMESTAMP_TYPE, Types.IntegerType.get()),
          optional(6, LEADER_EPOCH, Types.IntegerType.get()),
          required(7, ARCHIVED_AT, Types.TimestampType.withZone()),
          optional(8, KEY, Types.BinaryType.get()),
          optional(9, VALUE, Types.BinaryType.get()),
          required(
              10,
              HEADERS,
              Types.ListType.ofRequired(
                  11,
                  Types.StructType.of(
                      required(12, "key", Types.StringType.get()),
                      optional(13, "value", Types.BinaryType.get())))));

  private ThawLayout() {}

  /** Like {@link #bind}, but refuses a newer layout version, and a table that has lost a column. */
  public static BoundLayout require(Table table) {
    TopicIdentity.requireKnownVersion(table);
    NeededColumns.require(table);
    return new BoundLayout(NAME, bind(table), List.of());
  }

  public static TableLayout bind(Table table) {
    Map<Role, Integer> ids = new EnumMap<>(Role.class);
    ids.put(Role.PARTITION, fieldId(table, PARTITION));
    ids.put(Role.OFFSET, fieldId(table, OFFSET));
    ids.put(Role.TIMESTAMP, fieldId(table, TIMESTAMP_MS));
    ids.put(Role.TIMESTAMP_TYPE, fieldId(table, TIMESTAMP_TYPE));
    ids.put(Role.LEADER_EPOCH, fieldId(table, LEADER_EPOCH));
    ids.put(Role.KEY, fieldId(table, KEY));
    ids.put(Role.VALUE, fieldId(table, VALUE));
    ids.put(Role.HEADERS, fieldId(table, HEADERS));
    ids.put(Role.HEADER_KEY, fieldId(table, HEADER_KEY));
    ids.put(Role.HEADER_VALUE, fieldId(table, HEADER_VALUE));
    ids.put(Role.HEADER_KEY_BYTES, headerKeyBytes(table));
    FormColumns.find(table)
        .ifPresent(
            columns -> {
              ids.put(Role.FORM, columns.form());
              ids.put(Role.FORM_CHOICES, columns.choices());
            });
    return TableLayout.of(ids);
  }

  /** Throws if a field that gets nulls has been made required, since they would become values. */
  public static void requireNullable(Table table) {
    TableLayout layout = bind(table);
    List<Integer> ids =
        List.of(
            fieldId(table, TIMESTAMP),
            layout.leaderEpoch(),
            layout.key(),
            layout.value(),
            layout.headerValue(),
            layout.headerKeyBytes(),
            layout.form(),
            layout.formChoices());
    for (int id : ids) {
      Types.NestedField field = table.schema().findField(id);
      if (field != null && field.isRequired()) {
        throw new UnusableTableException(
            "table %s has made its column %s required, and Thaw writes nulls there. Make it optional again, as with ALTER COLUMN ... DROP NOT NULL"
                .formatted(table.name(), table.schema().findColumnName(id)));
      }
    }
  }

  /** Finds the column that first had this name, so that a later rename changes nothing. */
  public static int fieldId(Table table, String column) {
    Type.TypeID type = SCHEMA.findType(column).typeId();
    Types.NestedField field =
        TableColumns.oldestFirst(table)
            .flatMap(schema -> Stream.ofNullable(schema.findField(column)))
            .findFirst()
            .map(first -> table.schema().findField(first.fieldId()))
            .orElse(null);
    if (field == null || field.type().typeId() != type) {
      throw new UnusableTableException(
          "table %s has no column %s of type %s. Set `table:` to a table in Thaw's layout"
              .formatted(table.name(), column, type.name().toLowerCase(Locale.ROOT)));
    }
    return field.fieldId();
  }

  /** Like {@link #fieldId}, for a field that may have been added after its column was renamed. */
  private static int headerKeyBytes(Table table) {
    int headers = fieldId(table, HEADERS);
    Optional<Integer> id =
        TableColumns.oldestFirst(table)
            .flatMap(schema -> Stream.ofNullable(schema.findType(headers)))
            .flatMap(type -> KafkaColumn.headerKeyBytes(type).stream())
            .findFirst();
    if (id.isPresent() && table.schema().findField(id.get()) == null) {
      throw new UnusableTableException(
          "table %s has lost its field %s.element.%s, so replay would alter header keys. Make its earlier schema current again"
              .formatted(table.name(), HEADERS, HEADER_KEY_BYTES));
    }
    return id.orElse(TableLayout.ABSENT);
  }

  public static Catalog.TableBuilder newTable(Catalog catalog, TableIdentifier id) {
    return catalog
        .buildTable(id, SCHEMA)
        .withPartitionSpec(PartitionSpec.builderFor(SCHEMA).identity(PARTITION).build())
        .withSortOrder(SortOrder.builderFor(SCHEMA).asc(OFFSET).build())
        .withProperties(tableProperties());
  }

  /** Stands in for a table that does not exist yet. */
  public static TableMetadata emptyTable() {
    return TableMetadata.newTableMetadata(
        SCHEMA, PartitionSpec.unpartitioned(), "none", tableProperties());
  }

  /** Returns the properties of a new table. They also guide other engines' rewrites. */
  public static Map<String, String> tableProperties() {
    Map<String, String> properties = new HashMap<>();
    properties.put(TableProperties.FORMAT_VERSION, "2");
    properties.put(TableProperties.PARQUET_COMPRESSION, "zstd");
    // With these, the cost of a commit does not grow with the number of earlier ones.
    properties.put(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true");
    properties.put(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "20");
    properties.put(TableProperties.MANIFEST_MIN_MERGE_COUNT, "16");
    properties.put(TableProperties.MANIFEST_TARGET_SIZE_BYTES, String.valueOf(2 << 20));
    // Otherwise Spark refuses a DELETE whenever the archiver has committed meanwhile.
    properties.put(TableProperties.DELETE_ISOLATION_LEVEL, "snapshot");
    // A seek decodes one page of each column, and at this size their pages mostly line up.
    properties.put(TableProperties.PARQUET_PAGE_ROW_LIMIT, "2048");
    properties.put(TableProperties.PARQUET_PAGE_SIZE_BYTES, String.valueOf(512 << 10));
    properties.put(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, String.valueOf(4 << 20));
    // By default sizes are checked so seldom that a run of huge records makes a huge page.
    properties.put(TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, "1");
    properties.put(TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT, "16");
    for (String column : List.of(PARTITION, OFFSET, TIMESTAMP, TIMESTAMP_MS, ARCHIVED_AT)) {
      properties.put(TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + column, "full");
    }
    // Minimums and maximums would copy users' bytes into metadata, which outlives a deleted row.
    for (String column : List.of(KEY, VALUE, HEADER_VALUE)) {
      properties.put(TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + column, "counts");
      properties.put(TableProperties.PARQUET_COLUMN_STATS_ENABLED_PREFIX + column, "false");
    }
    for (String column : List.of(OFFSET, TIMESTAMP, TIMESTAMP_MS, KEY, VALUE)) {
      properties.put(TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX + column, "false");
    }
    properties.putAll(BloomFilterColumns.defaultProperties(KEY));
    return properties;
  }

  /** Returns a topic's default table name. Glue allows only these characters. */
  public static String tableName(String topic) {
    return topic.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "_");
  }
}
