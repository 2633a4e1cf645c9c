package dev.thaw.storage.table.layout;

import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Changes the fields of a schema, at any depth. */
public final class SchemaFields {
  private SchemaFields() {}

  /** A field is changed after those inside it. Iceberg's metadata columns stay as they are. */
  public static Schema map(Schema schema, UnaryOperator<Types.NestedField> change) {
    return new Schema(map(schema.asStruct(), change).asStructType().fields());
  }

  private static Type map(Type type, UnaryOperator<Types.NestedField> change) {
    if (!type.isNestedType()) {
      return type;
    }
    List<Types.NestedField> fields =
        type.asNestedType().fields().stream()
            .map(
                field ->
                    MetadataColumns.metadataFieldIds().contains(field.fieldId())
                        ? field
                        : change.apply(
                            Types.NestedField.from(field)
                                .ofType(map(field.type(), change))
                                .build()))
            .toList();
    return withFields(type, fields);
  }

  /** Returns a struct, a list or a map like {@code type}, but with these fields. */
  public static Type withFields(Type type, List<Types.NestedField> fields) {
    if (type.isStructType()) {
      return Types.StructType.of(fields);
    }
    Types.NestedField first = fields.get(0);
    Types.NestedField last = fields.get(fields.size() - 1);
    if (type.isListType()) {
      return last.isOptional()
          ? Types.ListType.ofOptional(last.fieldId(), last.type())
          : Types.ListType.ofRequired(last.fieldId(), last.type());
    }
    return last.isOptional()
        ? Types.MapType.ofOptional(first.fieldId(), last.fieldId(), first.type(), last.type())
        : Types.MapType.ofRequired(first.fieldId(), last.fieldId(), first.type(), last.type());
  }
}
