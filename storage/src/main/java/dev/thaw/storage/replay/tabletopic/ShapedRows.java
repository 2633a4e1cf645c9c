package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.table.diff.RowDigester;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.SchemaFields;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Reads rows with every column that any of a ledger's shapes has, so that a row can be digested as
 * each shape sees it. A record has the columns of the shape that its offset was given in, whatever
 * has been added or dropped since. It is thread-safe.
 */
final class ShapedRows {
  private final GenericReader reader;
  private final Schema columns;
  private final Set<Integer> allIds;
  private final List<Set<Integer>> idsByShape;

  /** The last of the shapes has the schema that is served now. */
  ShapedRows(Table table, List<LedgerEntry.Shape> shapes) {
    List<Schema> schemas =
        shapes.stream().map(shape -> SchemaParser.fromJson(shape.schema())).toList();
    this.reader = new GenericReader(table);
    this.columns =
        SchemaFields.map(
            EarlierSchemas.widened(
                EarlierSchemas.union(schemas), EarlierSchemas.newestFirst(table)),
            Types.NestedField::asOptional);
    this.allIds = ids(columns);
    this.idsByShape = schemas.stream().map(ShapedRows::ids).toList();
  }

  GenericReader reader() {
    return reader;
  }

  int latestShape() {
    return idsByShape.size() - 1;
  }

  /** Reads the rows that the file's deletes leave. */
  void read(IndexedFile file, Consumer<Row> sink) {
    RowDigester digester = RowDigester.byFieldId(columns);
    Schema projection = TypeUtil.join(columns, new Schema(MetadataColumns.ROW_POSITION));
    reader.read(
        file,
        0,
        file.file().fileSizeInBytes(),
        projection,
        // Text that is not UTF-8 may lie in a column that no record needs as text.
        allIds,
        values -> {
          if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("stopped while reading " + file.location());
          }
          sink.accept(new Row(values, digester));
        });
  }

  /** A row, which holds only while the sink has it. */
  final class Row {
    private final Record values;
    private final RowDigester digester;
    private @Nullable Digest whole;

    private Row(Record values, RowDigester digester) {
      this.values = values;
      this.digester = digester;
    }

    long position() {
      return values.get(columns.columns().size(), Long.class);
    }

    /** Digests the fields that the shape has. */
    Digest digest(int shape) {
      Set<Integer> ids = idsByShape.get(shape);
      if (ids.size() < allIds.size()) {
        return digester.of(only(ids, columns.asStruct(), values));
      }
      if (whole == null) {
        whole = digester.of(values);
      }
      return whole;
    }

    /** Whether no column that was added after the shape has been given a value. */
    boolean fits(int shape) {
      return shape == latestShape()
          || addsNothing(idsByShape.get(shape), columns.asStruct(), values);
    }
  }

  private boolean addsNothing(Set<Integer> ids, Type type, @Nullable Object value) {
    if (value instanceof List<?> list) {
      return list.stream().allMatch(one -> addsNothing(ids, type.asListType().elementType(), one));
    }
    if (value instanceof Map<?, ?> map) {
      return map.values().stream()
          .allMatch(one -> addsNothing(ids, type.asMapType().valueType(), one));
    }
    if (value instanceof Record struct) {
      List<Types.NestedField> fields = type.asStructType().fields();
      for (int i = 0; i < fields.size(); i++) {
        Types.NestedField field = fields.get(i);
        if (ids.contains(field.fieldId())
            ? !addsNothing(ids, field.type(), struct.get(i))
            : idsByShape.get(latestShape()).contains(field.fieldId())
                && !isDefault(field, struct.get(i))) {
          return false;
        }
      }
    }
    return true;
  }

  /** A rewrite stores the default that a new column has in older rows. */
  private static boolean isDefault(Types.NestedField field, @Nullable Object value) {
    return Objects.deepEquals(
        value, GenericDataUtil.internalToGeneric(field.type(), field.initialDefault()));
  }

  private static Record only(Set<Integer> ids, Types.StructType type, Record struct) {
    Record copy = struct.copy();
    for (int i = 0; i < type.fields().size(); i++) {
      Types.NestedField field = type.fields().get(i);
      copy.set(i, ids.contains(field.fieldId()) ? onlyIn(ids, field.type(), struct.get(i)) : null);
    }
    return copy;
  }

  /** Iceberg lets no field be added to a map's key, or dropped from it. */
  private static @Nullable Object onlyIn(Set<Integer> ids, Type type, @Nullable Object value) {
    if (value instanceof List<?> list) {
      List<@Nullable Object> copy = new ArrayList<>();
      list.forEach(one -> copy.add(onlyIn(ids, type.asListType().elementType(), one)));
      return copy;
    }
    if (value instanceof Map<?, ?> map) {
      Map<@Nullable Object, @Nullable Object> copy = new LinkedHashMap<>();
      map.forEach((key, one) -> copy.put(key, onlyIn(ids, type.asMapType().valueType(), one)));
      return copy;
    }
    return value instanceof Record struct ? only(ids, type.asStructType(), struct) : value;
  }

  private static Set<Integer> ids(Schema schema) {
    return TypeUtil.indexById(schema.asStruct()).keySet();
  }
}
