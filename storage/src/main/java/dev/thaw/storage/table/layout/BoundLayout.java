package dev.thaw.storage.table.layout;

import java.util.List;

/**
 * A layout as it was found in a table.
 *
 * @param losses what the table lacks of the records that it was written from
 */
public record BoundLayout(String writer, TableLayout layout, List<String> losses) {
  /** Whether the table keeps every byte of its records, and can stand in for the broker. */
  public boolean isExact() {
    return losses.isEmpty() && layout.typedKey().isEmpty() && layout.typedValue().isEmpty();
  }
}
