package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.table.layout.SchemaFields;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads rows as they were under an earlier schema, also from files that were rewritten since. */
final class EarlierSchemas {
  private EarlierSchemas() {}

  /** A column that has since been dropped, or made optional, can be null in a rewritten file. */
  static Schema loosened(Schema earlier, Schema current) {
    return SchemaFields.map(
        earlier,
        field -> {
          Types.NestedField now = current.findField(field.fieldId());
          return now == null || now.isOptional() ? field.asOptional() : field;
        });
  }

  /** A promoted column can be read only in its newest type, even after it has been dropped. */
  static Schema widened(Schema earlier, List<Schema> newestFirst) {
    Schema current = newestFirst.get(0);
    return SchemaFields.map(
        loosened(earlier, current),
        field -> {
          Type now =
              newestFirst.stream()
                  .flatMap(schema -> Stream.ofNullable(schema.findType(field.fieldId())))
                  .findFirst()
                  .orElse(null);
          return now == null || now.isNestedType() || now.equals(field.type())
              ? field
              : Types.NestedField.from(field).ofType(now).build();
        });
  }

  static List<Schema> newestFirst(Table table) {
    return Stream.concat(
            Stream.of(table.schema()),
            new TreeMap<>(table.schemas()).descendingMap().values().stream())
        .toList();
  }

  /** Has each field that any of the schemas has, as the last one with that field has it. */
  static Schema union(List<Schema> schemas) {
    Type all = Types.StructType.of();
    for (Schema schema : schemas) {
      all = union(all, schema.asStruct());
    }
    return new Schema(all.asStructType().fields());
  }

  private static Type union(Type earlier, Type later) {
    if (!earlier.isNestedType() || earlier.typeId() != later.typeId()) {
      return later;
    }
    List<Types.NestedField> fields = new ArrayList<>();
    for (Types.NestedField field : later.asNestedType().fields()) {
      Types.NestedField known = earlier.asNestedType().field(field.fieldId());
      fields.add(
          known == null
              ? field
              : Types.NestedField.from(field).ofType(union(known.type(), field.type())).build());
    }
    // A new column may have taken a dropped one's name.
    earlier.asNestedType().fields().stream()
        .filter(
            field -> later.isStructType() && later.asStructType().field(field.fieldId()) == null)
        .map(field -> Types.NestedField.from(field).withName("_dropped_" + field.fieldId()).build())
        .forEach(fields::add);
    return SchemaFields.withFields(later, fields);
  }

  /** Undoes the promotions in a value that was read with {@link #widened}, which loses nothing. */
  static @Nullable Object narrowed(Type type, @Nullable Object value) {
    if (value instanceof Record wide) {
      Record struct = GenericRecord.create(type.asStructType());
      for (int i = 0; i < struct.size(); i++) {
        struct.set(i, narrowed(type.asStructType().fields().get(i).type(), wide.get(i)));
      }
      return struct;
    }
    if (value instanceof List<?> list) {
      return list.stream()
          .map(element -> narrowed(type.asListType().elementType(), element))
          .toList();
    }
    if (value instanceof Map<?, ?> wide) {
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      wide.forEach(
          (key, element) ->
              map.put(
                  narrowed(type.asMapType().keyType(), key),
                  narrowed(type.asMapType().valueType(), element)));
      return map;
    }
    return switch (type.typeId()) {
      case INTEGER -> value instanceof Long number ? (Object) Math.toIntExact(number) : value;
      case FLOAT -> value instanceof Double number ? (Object) number.floatValue() : value;
      case DATE -> value instanceof LocalDateTime time ? time.toLocalDate() : value;
      case UNKNOWN -> null;
      default -> value;
    };
  }
}
