package dev.thaw.storage.replay.load;

import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.TypedPayload;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Takes a key or a value out of a row, as one value of one type. */
final class PayloadAccessor {
  private final Schema projection;
  private final TypedPayload payload;
  private final FieldAccessor column;
  private final List<FieldAccessor> fields;
  private final Type type;

  PayloadAccessor(Schema projection, TypedPayload payload) {
    this.projection = projection;
    this.payload = payload;
    this.column = FieldAccessor.of(projection, payload.column());
    this.fields = payload.fields().stream().map(id -> FieldAccessor.of(projection, id)).toList();
    this.type =
        isOneColumn()
            ? projection.findType(payload.column())
            : Types.StructType.of(payload.fields().stream().map(this::field).toList());
  }

  Type type() {
    return type;
  }

  /** Returns the column's name, or nothing for a struct of top-level columns. */
  String name() {
    return payload.column() == TableLayout.ABSENT
        ? ""
        : projection.findColumnName(payload.column());
  }

  List<String> columns() {
    return payload.fieldIds().stream().map(projection::findColumnName).toList();
  }

  /** Returns the only column of a list of one, without a struct around it. */
  Optional<PayloadAccessor> onlyField() {
    return payload.column() == TableLayout.ABSENT && fields.size() == 1
        ? Optional.of(new PayloadAccessor(projection, TypedPayload.of(payload.fields().get(0))))
        : Optional.empty();
  }

  @Nullable Object of(Record row) {
    if (isOneColumn() || (payload.column() != TableLayout.ABSENT && column.get(row) == null)) {
      return column.get(row);
    }
    Record struct = GenericRecord.create(type.asStructType());
    for (int i = 0; i < fields.size(); i++) {
      struct.set(i, fields.get(i).get(row));
    }
    return struct;
  }

  private boolean isOneColumn() {
    return payload.column() != TableLayout.ABSENT && fields.isEmpty();
  }

  /** A column that is picked out of a struct is null wherever the struct is. */
  private Types.NestedField field(int id) {
    Types.NestedField field = projection.findField(id);
    return payload.column() == TableLayout.ABSENT && projection.asStruct().field(id) == null
        ? field.asOptional()
        : field;
  }
}
