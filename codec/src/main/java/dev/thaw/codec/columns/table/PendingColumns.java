package dev.thaw.codec.columns.table;

import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.value.StructValue;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The columns to fill again in old rows: each is a {@link ColumnReplacement}, or holds one. */
public final class PendingColumns {
  private final Schema schema;
  private final Set<String> sources;
  private final int[] positions;
  private final Set<Integer> ids;
  private final Map<Integer, String> allSources;
  private final @Nullable String errorColumn;

  PendingColumns(Schema owned, Map<Integer, String> current, ColumnChanges changes) {
    allSources = new HashMap<>(changes.formerSources());
    allSources.putAll(current);
    ids = changes.pending().stream().map(ColumnReplacement::column).collect(toSet());
    List<NestedField> waiting =
        owned.columns().stream()
            .filter(column -> !Collections.disjoint(ids, OwnedColumn.idsOf(column)))
            .toList();
    sources = waiting.stream().map(column -> allSources.get(column.fieldId())).collect(toSet());
    schema =
        new Schema(
            owned.columns().stream()
                .filter(
                    column ->
                        waiting.contains(column)
                            || ColumnNames.ERROR.equals(current.get(column.fieldId())))
                .toList());
    positions = schema.columns().stream().mapToInt(owned.columns()::indexOf).toArray();
    errorColumn =
        schema.columns().stream()
            .filter(column -> ColumnNames.ERROR.equals(allSources.get(column.fieldId())))
            .findFirst()
            .map(NestedField::name)
            .orElse(null);
  }

  /** The pending columns, and {@code kafka_error}. */
  public Schema schema() {
    return schema;
  }

  public Set<String> sources() {
    return sources;
  }

  /** Whether the replacement with this field id is still waiting. */
  public boolean includes(int replacement) {
    return ids.contains(replacement);
  }

  /** Returns the part of a row that is in {@link #schema}. */
  public Record of(RowFiller row) {
    Record part = GenericRecord.create(schema);
    for (int i = 0; i < positions.length; i++) {
      part.set(i, row.record().get(positions[i]));
    }
    return part;
  }

  /** Returns a stored row's value for each source, in the form that a decoder would give. */
  public StructValue valuesIn(Record stored) {
    List<NestedField> fields = stored.struct().fields();
    Map<String, Object> values = new LinkedHashMap<>();
    for (int i = 0; i < fields.size(); i++) {
      String source = allSources.get(fields.get(i).fieldId());
      Object value = source == null ? null : decoded(stored.get(i));
      if (value != null) {
        values.putIfAbsent(source, value);
      }
    }
    return new StructValue(values.keySet().toArray(String[]::new), values.values().toArray());
  }

  /** Returns the {@code kafka_error} of a stored row. */
  public @Nullable Object errorIn(Record stored) {
    return errorColumn == null ? null : stored.getField(errorColumn);
  }

  private @Nullable Object decoded(@Nullable Object stored) {
    if (stored instanceof Record struct) {
      return valuesIn(struct);
    } else if (stored instanceof List<?> list) {
      return list.stream().map(this::decoded).toList();
    } else if (stored instanceof Map<?, ?> map) {
      Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
      map.forEach((key, value) -> entries.put(key, decoded(value)));
      return entries;
    }
    return stored;
  }
}
