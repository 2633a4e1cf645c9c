package dev.thaw.storage.table.write.parquet;

import static org.apache.iceberg.TableProperties.PARQUET_COLUMN_STATS_ENABLED_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX;
import static org.apache.iceberg.util.PropertyUtil.propertyAsBoolean;

import dev.thaw.codec.batch.LeafType;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;

/** How one Parquet column is written: what the table says, and what earlier chunks have shown. */
final class LeafOptions {
  private static final String DICTIONARIES_ENABLED = "parquet.enable.dictionary";

  /** After a dictionary has not paid, so many chunks do without before the next try. */
  private static final int PAUSED_CHUNKS = 32;

  final ColumnDescriptor descriptor;
  final LeafType type;
  final boolean hasStatistics;

  /** Forms are long and few, so they use a dictionary whatever the properties say. */
  final boolean isForm;

  private final Map<String, String> properties;
  private final String name;
  private final boolean mayUseDictionary;
  private final AtomicInteger pausedChunks = new AtomicInteger();

  /** {@code name} is the column's name in the table's properties. */
  LeafOptions(
      ColumnDescriptor descriptor, String name, Map<String, String> properties, boolean isForm) {
    this.descriptor = descriptor;
    this.name = name;
    this.properties = properties;
    this.isForm = isForm;
    type =
        switch (descriptor.getPrimitiveType().getPrimitiveTypeName()) {
          case BOOLEAN -> LeafType.BOOLEAN;
          case INT32 -> LeafType.INT32;
          case INT64 -> LeafType.INT64;
          case FLOAT -> LeafType.FLOAT;
          case DOUBLE -> LeafType.DOUBLE;
          case BINARY -> LeafType.BINARY;
          case FIXED_LEN_BYTE_ARRAY, INT96 -> LeafType.FIXED;
        };
    hasStatistics = flag(PARQUET_COLUMN_STATS_ENABLED_PREFIX, true);
    // Parquet's own version 1 pages never have a dictionary for these two types.
    mayUseDictionary =
        type != LeafType.BOOLEAN
            && type != LeafType.FIXED
            && flag(
                PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX,
                propertyAsBoolean(properties, DICTIONARIES_ENABLED, true));
  }

  boolean isReal() {
    return type == LeafType.FLOAT || type == LeafType.DOUBLE;
  }

  boolean isDecimal() {
    return descriptor.getPrimitiveType().getLogicalTypeAnnotation()
        instanceof DecimalLogicalTypeAnnotation;
  }

  /** Returns whether a new chunk is to begin with a dictionary. */
  boolean takeTurnAtDictionary() {
    return isForm
        || (mayUseDictionary && pausedChunks.getAndUpdate(left -> Math.max(0, left - 1)) == 0);
  }

  void pauseDictionary() {
    pausedChunks.set(PAUSED_CHUNKS);
  }

  Statistics<?> newStatistics() {
    return hasStatistics
        ? Statistics.createStats(descriptor.getPrimitiveType())
        : Statistics.noopStats(descriptor.getPrimitiveType());
  }

  private boolean flag(String prefix, boolean otherwise) {
    return propertyAsBoolean(properties, prefix + name, otherwise);
  }
}
