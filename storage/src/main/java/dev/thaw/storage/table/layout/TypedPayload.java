package dev.thaw.storage.table.layout;

import java.util.List;

/**
 * The typed columns that hold a key or a value.
 *
 * @param column the column with the whole payload, which is null if the payload is. May be absent.
 * @param fields the columns with the payload's fields, or empty if {@code column} is all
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
