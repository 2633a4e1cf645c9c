package dev.thaw.app.config;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import java.util.List;
import java.util.Optional;

/** Reads a topic's {@code latest:}. */
final class LatestSection {
  private LatestSection() {}

  /** Returns the key's columns, which are none for the record's key, or nothing if it is off. */
  static Optional<List<String>> read(YamlBlock entry, ColumnSettings columns) {
    YamlValue value = entry.present("latest").orElse(null);
    if (value == null || !(value.isBlock() || value.flag())) {
      return Optional.empty();
    }
    if (entry.present("archive").isEmpty()) {
      throw value.error(
          "needs `archive:`, because the latest rows are made from the archive. Add `archive: {}`");
    }
    entry.refuse("earlier-table", "cannot go with `latest`, which would lack that table's keys");
    if (readsEventRow(columns) && columns.value().otherFields().equals(Optional.of(false))) {
      throw value.error(
          "cannot go with `other-fields: false` here, because it needs each event's `op` and"
              + " `source`");
    }
    YamlValue key = value.isBlock() ? value.mapping("key").get("key").orElse(null) : null;
    if (key == null) {
      return Optional.of(List.of());
    }
    List<String> names = key.items().stream().map(YamlValue::text).distinct().toList();
    if (names.isEmpty()) {
      throw key.expected("at least one column");
    } else if (!columns.isTyped()) {
      throw key.error(
          "names columns, but without `value`, `key` or `columns` the table has only the kafka_"
              + " columns");
    }
    return Optional.of(names);
  }

  /** Whether columns are taken from Debezium's {@code after}, which alone would hide a delete. */
  static boolean readsEventRow(ColumnSettings columns) {
    return columns.columns().stream()
        .map(MappedColumn::from)
        .anyMatch(
            path ->
                path.root() == FieldPath.Root.VALUE
                    && path.steps().size() > 1
                    && path.steps().get(0).equals("after"));
  }
}
