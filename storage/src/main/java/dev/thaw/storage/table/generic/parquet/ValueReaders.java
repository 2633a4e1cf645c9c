package dev.thaw.storage.table.generic.parquet;

import dev.thaw.storage.failure.UnreadableColumnException;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.parquet.ParquetValueReaders;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.ColumnDescriptor;
import org.jspecify.annotations.Nullable;

/** The readers that {@link RowAssembly} needs beside Iceberg's own. */
final class ValueReaders {
  private ValueReaders() {}

  /** Gives a column's values in the table's type. */
  static final class ConvertedLeaf extends ParquetValueReaders.PrimitiveReader<Object> {
    private final String name;
    private final UnaryOperator<Object> conversion;

    ConvertedLeaf(String name, ColumnDescriptor column, UnaryOperator<Object> conversion) {
      super(column);
      this.name = name;
      this.conversion = conversion;
    }

    @Override
    public Object read(@Nullable Object reuse) {
      try {
        return conversion.apply(column.next());
      } catch (RuntimeException e) {
        throw UnreadableColumnException.of(name, e);
      }
    }
  }

  /** Skips a column's entries for one struct, without decoding a value. */
  static final class LevelsOnly extends ParquetValueReaders.PrimitiveReader<Object> {
    private final int structRepetition;

    LevelsOnly(ColumnDescriptor column, int structRepetition) {
      super(column);
      this.structRepetition = structRepetition;
    }

    @Override
    public @Nullable Object read(@Nullable Object reuse) {
      do {
        column.nextNull();
      } while (column.currentRepetitionLevel() > structRepetition);
      return null;
    }
  }

  /** Reads a struct. The readers of its fields may be followed by a {@link LevelsOnly}. */
  static final class NestedStruct extends ParquetValueReaders.StructReader<Record, Record> {
    private final GenericRecord template;

    NestedStruct(Types.StructType struct, List<ParquetValueReader<?>> readers) {
      super(readers);
      this.template = GenericRecord.create(struct);
    }

    @Override
    protected Record newStructData(@Nullable Record reuse) {
      return template.copy();
    }

    @Override
    protected @Nullable Object getField(Record struct, int position) {
      return null;
    }

    @Override
    protected void set(Record struct, int position, @Nullable Object value) {
      if (value != null) {
        struct.set(position, value);
      }
    }

    @Override
    protected Record buildStruct(Record struct) {
      return struct;
    }
  }

  /** Some writers declare keys optional, which does no harm until one is null. */
  static final class KeyedMap<K, V> extends ParquetValueReaders.MapReader<K, V> {
    KeyedMap(
        int definition, int repetition, ParquetValueReader<K> keys, ParquetValueReader<V> values) {
      super(definition, repetition, keys, values);
    }

    @Override
    protected void addPair(Map<K, V> map, @Nullable K key, V value) {
      if (key == null) {
        throw new IllegalArgumentException("a map has a null key");
      }
      map.put(key, value);
    }
  }
}
