package dev.thaw.codec;

import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.util.List;
import java.util.Optional;

/**
 * A topic's typed columns. docs/columns.md describes them.
 *
 * @param hasLatestRows whether the columns must serve a table of latest rows. The document in an
 *     event from MongoDB then gets a column, and Debezium's placeholder is recognised in any JSON
 */
public record ColumnSettings(
    PayloadSettings key, PayloadSettings value, List<MappedColumn> columns, boolean hasLatestRows) {
  public static final ColumnSettings NONE = ofValue(PayloadFormat.BYTES);

  public ColumnSettings(PayloadSettings key, PayloadSettings value, List<MappedColumn> columns) {
    this(key, value, columns, false);
  }

  /** Gives each field of the value a column. Formats with a schema use the registry. */
  public static ColumnSettings ofValue(PayloadFormat format) {
    return new ColumnSettings(
        PayloadSettings.of(PayloadFormat.BYTES), PayloadSettings.of(format), List.of());
  }

  /** Gives a column to each of the value's fields, unless the config has said not to. */
  public ColumnSettings withOtherFields() {
    return new ColumnSettings(
        key,
        new PayloadSettings(
            value.format(),
            value.schemaFile(),
            value.otherFields().or(() -> Optional.of(true)),
            value.hints()),
        columns,
        hasLatestRows);
  }

  public ColumnSettings forLatestRows() {
    return new ColumnSettings(key, value, columns, true);
  }

  public boolean isTyped() {
    return key.isTyped() || value.isTyped() || !columns.isEmpty();
  }
}
