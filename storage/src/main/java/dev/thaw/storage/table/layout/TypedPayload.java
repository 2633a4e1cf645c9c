package dev.thaw.storage.table.layout;

import java.util.List;

/**
 * The typed columns that hold a key or a value.
 *
 * @param column the one column that is the whole of it, and null where it is null; or absent
 * @param fields the columns that make up its fields, unless it is just {@code column}
 */
public record TypedPayload(int column, List<Integer> fields) {
  public static TypedPayload of(int column) {
    return new TypedPayload(column, List.of());
  }

  public static TypedPayload ofFields(List<Integer> fields) {
    return new TypedPayload(TableLayout.ABSENT, fields);
  }

  public List<Integer> fieldIds() {
    return fields.isEmpty() && column != TableLayout.ABSENT ? List.of(column) : fields;
  }
}
