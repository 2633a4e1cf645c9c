package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.value.ValueText;
import dev.thaw.storage.failure.NearestWord;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.Digester;
import dev.thaw.storage.table.generic.FieldAccessor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The columns that {@code latest.key} names, as the archive has them. */
public final class KeyColumns {
  private KeyColumns() {}

  /**
   * Returns their ids in the archive.
   *
   * @throws UnusableTableException if one is missing, or cannot be part of a key
   */
  public static List<Integer> ids(LatestColumns columns, List<String> names) {
    return names.stream().map(name -> id(columns.schema(), name)).toList();
  }

  /**
   * Returns the ids of their twins in an event's {@code before}, or none if one has no twin of its
   * type, whose values would never equal its own.
   */
  static List<Integer> idsBefore(LatestColumns columns, List<String> names) {
    List<Integer> ids = new ArrayList<>();
    for (String name : names) {
      NestedField twin = columns.source().caseInsensitiveFindField("before." + name);
      Type type = columns.source().findType(id(columns.schema(), name));
      if (twin == null || !columns.hasEvents() || !twin.type().equals(type)) {
        return List.of();
      }
      ids.add(twin.fieldId());
    }
    return ids;
  }

  /** Returns null if a value is null. A column's widening leaves the result as it is. */
  static @Nullable Digest digest(List<FieldAccessor> fields, Record row, Digester digester) {
    if (fields.isEmpty() || fields.stream().anyMatch(field -> field.get(row) == null)) {
      return null;
    }
    for (FieldAccessor field : fields) {
      Object value = requireNonNull(field.get(row));
      if (value instanceof byte[] bytes) {
        digester.add(ByteBuffer.wrap(bytes));
      } else {
        digester.add(ValueText.of(value instanceof Float real ? (Object) (double) real : value));
      }
    }
    return digester.finish();
  }

  private static int id(Schema schema, String name) {
    NestedField field = schema.caseInsensitiveFindField(name);
    if (field == null || !isUsable(schema, field)) {
      List<String> usable =
          TypeUtil.indexById(schema.asStruct()).values().stream()
              .filter(other -> isUsable(schema, other))
              .map(other -> schema.findColumnName(other.fieldId()))
              .toList();
      throw new UnusableTableException(
          "`latest.key` names %s, which is no column with a single value. The nearest is %s"
              .formatted(name, NearestWord.of(name, usable)));
    }
    return field.fieldId() - LatestLayout.ID_SHIFT;
  }

  private static boolean isUsable(Schema schema, NestedField field) {
    return field.fieldId() > LatestLayout.ID_SHIFT
        && field.type().isPrimitiveType()
        && TypeUtil.ancestorFields(schema, field.fieldId()).stream()
            .allMatch(parent -> parent.type().isStructType());
  }
}
