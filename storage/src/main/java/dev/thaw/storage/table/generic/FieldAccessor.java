package dev.thaw.storage.table.generic;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Gets and sets a field of a generic row. Iceberg's accessors take only its internal rows. */
public final class FieldAccessor {
  private static final long MILLIS_PER_DAY = 86_400_000;

  /** The field's position in each struct from the top down, or empty if the rows lack it. */
  private final int[] path;

  private FieldAccessor(List<Integer> path) {
    this.path = path.stream().mapToInt(Integer::intValue).toArray();
  }

  public static FieldAccessor of(Schema projection, int fieldId) {
    return new FieldAccessor(path(projection.asStruct(), fieldId));
  }

  public @Nullable Object get(Record row) {
    Object value = path.length == 0 ? null : row;
    for (int i = 0; i < path.length && value != null; i++) {
      value = ((Record) value).get(path[i]);
    }
    return value;
  }

  /** Creates the structs around the field. Does nothing for a field that the rows lack. */
  public void set(Record row, @Nullable Object value) {
    if (path.length == 0 || value == null) {
      return;
    }
    Record parent = row;
    for (int i = 0; i < path.length - 1; i++) {
      if (parent.get(path[i]) == null) {
        parent.set(
            path[i],
            GenericRecord.create(parent.struct().fields().get(path[i]).type().asStructType()));
      }
      parent = (Record) parent.get(path[i]);
    }
    parent.set(path[path.length - 1], value);
  }

  /** Returns -1 for null, as Kafka does. */
  public long number(Record row) {
    return get(row) instanceof Number number ? number.longValue() : -1;
  }

  /** A time without a zone is taken as UTC. */
  long millis(Record row) {
    Object value = get(row);
    if (value instanceof OffsetDateTime time) {
      return time.toInstant().toEpochMilli();
    }
    if (value instanceof LocalDateTime time) {
      return time.toInstant(ZoneOffset.UTC).toEpochMilli();
    }
    return value instanceof LocalDate date ? date.toEpochDay() * MILLIS_PER_DAY : number(row);
  }

  static @Nullable ByteBuffer bytes(@Nullable Object value) {
    return value instanceof String text
        ? ByteBuffer.wrap(text.getBytes(UTF_8))
        : (ByteBuffer) value;
  }

  private static List<Integer> path(Types.StructType struct, int fieldId) {
    for (int i = 0; i < struct.fields().size(); i++) {
      Types.NestedField field = struct.fields().get(i);
      List<Integer> below =
          field.type().isStructType() ? path(field.type().asStructType(), fieldId) : List.of();
      if (field.fieldId() == fieldId || !below.isEmpty()) {
        return Stream.concat(Stream.of(i), below.stream()).toList();
      }
    }
    return List.of();
  }
}
