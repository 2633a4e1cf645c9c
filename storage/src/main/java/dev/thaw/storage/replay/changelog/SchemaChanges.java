package dev.thaw.storage.replay.changelog;

import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** Says whether a change of the source's schema has changed rows that no commit has touched. */
final class SchemaChanges {
  private SchemaChanges() {}

  /** Whether every row has the key and the digest that it had. A new null or a wider type does. */
  static boolean keepsRows(ChangelogState.Shape before, ChangelogState.Shape after) {
    Schema schema = SchemaParser.fromJson(after.schema());
    return before.tableUuid().equals(after.tableUuid())
        && before.key().equals(after.key())
        && hasSameKey(before, schema, after.key())
        && encodesKeysAlike(before, after)
        && onlyAddsNulls(SchemaParser.fromJson(before.schema()), schema);
  }

  static boolean hasSameKey(ChangelogState.Shape before, Schema schema, List<Integer> key) {
    return describe(SchemaParser.fromJson(before.schema()), before.key())
        .equals(describe(schema, key));
  }

  static boolean encodesKeysAlike(ChangelogState.Shape one, ChangelogState.Shape other) {
    return one.keyFormat().equals(other.keyFormat()) && one.keySchemaId() == other.keySchemaId();
  }

  private static List<String> describe(Schema schema, List<Integer> key) {
    return key.stream().map(id -> schema.findColumnName(id) + " " + schema.findType(id)).toList();
  }

  /** A table that is replaced keeps its field ids, whatever their new types. */
  private static boolean holds(Type now, Type before) {
    return now.isPrimitiveType()
        ? TypeUtil.isPromotionAllowed(before, now.asPrimitiveType())
        : now.typeId() == before.typeId();
  }

  private static boolean onlyAddsNulls(Schema before, Schema after) {
    Map<Integer, Types.NestedField> old = TypeUtil.indexById(before.asStruct());
    Map<Integer, Types.NestedField> now = TypeUtil.indexById(after.asStruct());
    return now.keySet().containsAll(old.keySet())
        && now.values().stream()
            .allMatch(
                field -> {
                  Types.NestedField was = old.get(field.fieldId());
                  // Rows that have since been deleted need not fit a field that is now required.
                  return was == null
                      ? field.isOptional() && field.initialDefault() == null
                      : was.name().equals(field.name())
                          && holds(field.type(), was.type())
                          && (field.isOptional() || was.isRequired());
                });
  }
}
