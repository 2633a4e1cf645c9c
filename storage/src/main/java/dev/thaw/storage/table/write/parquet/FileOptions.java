package dev.thaw.storage.table.write.parquet;

import static org.apache.iceberg.TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_COMPRESSION;
import static org.apache.iceberg.TableProperties.PARQUET_COMPRESSION_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_COMPRESSION_LEVEL;
import static org.apache.iceberg.TableProperties.PARQUET_DICT_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_DICT_SIZE_BYTES_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_ROW_LIMIT;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_ROW_LIMIT_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_PAGE_SIZE_BYTES_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT;

import dev.thaw.storage.table.layout.BloomFilterColumns;
import dev.thaw.storage.table.parquet.StoredChunk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/**
 * How files of one schema are written, worked out once from the table's properties. Thread-safe.
 */
public final class FileOptions {
  final MessageType type;
  final Map<String, String> footerValues;
  final List<LeafOptions> leaves = new ArrayList<>();

  /** The columns that get Bloom filters, by their place in {@link #leaves}. */
  final Map<Integer, BloomFilterOptions> bloomFilters = new HashMap<>();

  final MetricsConfig metrics;
  final CompressionCodecName codec;
  final OptionalInt compressionLevel;
  final int pageRows;
  final int pageBytes;
  final int dictionaryBytes;
  final int rowGroupBytes;

  /** {@code formId} is the field id of the column with the rows' forms, if they have one. */
  public FileOptions(Table table, Schema schema, int formId) {
    Map<String, String> properties = table.properties();
    type = ParquetSchemaUtil.convert(schema, "table");
    footerValues = Map.of("iceberg.schema", SchemaParser.toJson(schema));
    Map<Integer, String> filtered = BloomFilterColumns.leavesOf(table);
    for (ColumnDescriptor column : type.getColumns()) {
      // The two columns of a variant have no ids, and no properties of their own.
      Type.ID id = column.getPrimitiveType().getId();
      String name = id == null ? "" : schema.findColumnName(id.intValue());
      String filterName = id == null ? null : filtered.get(id.intValue());
      if (filterName != null) {
        bloomFilters.put(leaves.size(), BloomFilterOptions.of(properties, filterName));
      }
      leaves.add(new LeafOptions(column, name, properties, id != null && id.intValue() == formId));
    }
    metrics = byParquetNames(MetricsConfig.forTable(table), schema, type);
    String codecName = properties.getOrDefault(PARQUET_COMPRESSION, PARQUET_COMPRESSION_DEFAULT);
    codec = CompressionCodecName.valueOf(codecName.toUpperCase(Locale.ROOT));
    String level = properties.getOrDefault(PARQUET_COMPRESSION_LEVEL, "").trim();
    compressionLevel =
        level.matches("-?\\d{1,6}") ? OptionalInt.of(Integer.parseInt(level)) : OptionalInt.empty();
    pageRows = positive(properties, PARQUET_PAGE_ROW_LIMIT, PARQUET_PAGE_ROW_LIMIT_DEFAULT);
    pageBytes = positive(properties, PARQUET_PAGE_SIZE_BYTES, PARQUET_PAGE_SIZE_BYTES_DEFAULT);
    dictionaryBytes =
        positive(properties, PARQUET_DICT_SIZE_BYTES, PARQUET_DICT_SIZE_BYTES_DEFAULT);
    rowGroupBytes =
        positive(properties, PARQUET_ROW_GROUP_SIZE_BYTES, PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT);
  }

  public int rowGroupBytes() {
    return rowGroupBytes;
  }

  /** Whether a row group with the schema's types and levels can be copied as it is stored. */
  public boolean canCopy(List<StoredChunk> chunks) {
    return IntStream.range(0, leaves.size())
        .allMatch(i -> ChunkCopy.isPossible(chunks.get(i), this, leaves.get(i)));
  }

  /** The schema alone takes this much, which in a small file is more than the rows do. */
  int minFooterBytes() {
    return footerValues.values().stream().mapToInt(String::length).sum();
  }

  /**
   * Iceberg looks a footer's columns up by their names in the file, where {@code a-b} is escaped.
   */
  private static MetricsConfig byParquetNames(
      MetricsConfig table, Schema schema, MessageType type) {
    Schema inFile = ParquetSchemaUtil.convert(type);
    Map<String, String> modes = new HashMap<>();
    for (int id : inFile.idToName().keySet()) {
      modes.put(
          METRICS_MODE_COLUMN_CONF_PREFIX + inFile.findColumnName(id),
          table.columnMode(schema.findColumnName(id)).toString());
    }
    return MetricsConfig.from(modes, inFile, null);
  }

  private static int positive(Map<String, String> properties, String key, int otherwise) {
    int value = PropertyUtil.propertyAsInt(properties, key, otherwise);
    if (value <= 0) {
      throw new IllegalArgumentException("the table's %s must be above 0".formatted(key));
    }
    return value;
  }
}
