package dev.thaw.app.config;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.columns.convert.DeclaredType;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Reads a topic's {@code key:}, {@code value:} and {@code columns:}. */
final class ColumnsSection {
  private static final int MAX_COLUMNS = 1000;

  private static final String A_PATH =
      "a path such as value.items[0].sku, key.id or headers.trace-id";

  private ColumnsSection() {}

  static ColumnSettings read(YamlBlock topicEntry, boolean hasRegistry) {
    PayloadSettings key = PayloadSection.read(topicEntry, "key", hasRegistry);
    PayloadSettings value = PayloadSection.read(topicEntry, "value", hasRegistry);
    Map<String, MappedColumn> columns = new LinkedHashMap<>();
    Map<String, YamlValue> entries = topicEntry.get("columns", YamlValue::entries, Map.of());
    for (Map.Entry<String, YamlValue> entry : entries.entrySet()) {
      YamlValue where = entry.getValue();
      MappedColumn column = column(entry.getKey(), where);
      switch (column.from().root()) {
        case KEY -> checkPath(column.from(), key, where);
        case VALUE -> checkPath(column.from(), value, where);
        case HEADERS -> {}
      }
      for (MappedColumn earlier : columns.values()) {
        if (overlaps(earlier, column)) {
          throw where.error("and %s both give a type to the same field".formatted(earlier.name()));
        }
      }
      MappedColumn other = columns.put(column.name().toLowerCase(Locale.ROOT), column);
      if (other != null) {
        throw where.error(
            "differs from %s only in case, which SQL ignores".formatted(other.name()));
      } else if (columns.size() > MAX_COLUMNS) {
        throw where.error(
            "is one more than the %d columns that can be mapped".formatted(MAX_COLUMNS));
      }
    }
    return new ColumnSettings(key, value, List.copyOf(columns.values()));
  }

  private static MappedColumn column(String name, YamlValue value) {
    if (name.contains(".") || name.contains("[")) {
      return nestedField(name, value);
    } else if (!ColumnNames.isFree(name)) {
      throw value.error(
          "needs another name: up to 128 letters, digits and underscores, with no digit or kafka_"
              + " at the start, and not one of Iceberg's such as _file");
    }
    FieldPath sameName = new FieldPath(FieldPath.Root.VALUE, List.of(name));
    if (value.isBlock() || value.isNull()) {
      return column(name, sameName, value);
    }
    Optional<FieldPath> path = FieldPath.parse(value.text());
    Optional<DeclaredType> type = DeclaredTypeSection.ofWord(value);
    if (path.isEmpty() && type.isEmpty()) {
      throw value.expected(A_PATH + ", or a type: " + DeclaredTypeSection.A_TYPE);
    }
    return new MappedColumn(name, path.orElse(sameName), type);
  }

  private static MappedColumn column(String name, FieldPath sameName, YamlValue value) {
    Optional<DeclaredType> type = DeclaredTypeSection.ofBlock(value);
    return new MappedColumn(
        name,
        Optional.ofNullable(value.entries().get("from"))
            .filter(from -> !from.isNull())
            .map(from -> FieldPath.parse(from.text()).orElseThrow(() -> from.expected(A_PATH)))
            .orElse(sameName),
        type);
  }

  /** Reads a nested field's entry. The brackets of a list are optional, as in items.price. */
  private static MappedColumn nestedField(String name, YamlValue value) {
    String fullPath = (name.startsWith("[") ? "value" : "value.") + name.replaceAll("\\[\\*?]", "");
    FieldPath path =
        FieldPath.parse(fullPath)
            .filter(
                found ->
                    (found.steps().size() > 1 || name.matches(".*\\[\\*?]"))
                        && found.steps().stream().allMatch(String.class::isInstance))
            .orElseThrow(
                () ->
                    value.error(
                        "must be a column's name, or the path of a nested field such as ship.cost"
                            + " or items.price, with no index"));
    Optional<DeclaredType> type =
        value.isBlock() || value.isNull()
            ? DeclaredTypeSection.ofBlock(value)
            : DeclaredTypeSection.ofWord(value);
    if (type.isEmpty() || (value.isBlock() && value.entries().containsKey("from"))) {
      throw value.error(
          "is a nested field, so it takes no path and needs a type: " + DeclaredTypeSection.A_TYPE);
    }
    return new MappedColumn(name, path, type);
  }

  /** A column that is named after a field also replaces everything nested in that field. */
  private static boolean overlaps(MappedColumn one, MappedColumn other) {
    List<Object> first = one.isInPlace() ? one.from().steps() : List.of(one.name());
    List<Object> second = other.isInPlace() ? other.from().steps() : List.of(other.name());
    int shared = Math.min(first.size(), second.size());
    return (one.isInPlace() || other.isInPlace())
        && first.subList(0, shared).equals(second.subList(0, shared));
  }

  private static void checkPath(FieldPath path, PayloadSettings payload, YamlValue where) {
    if (!payload.isTyped()
        || (payload.format() == PayloadFormat.STRING && !path.steps().isEmpty())) {
      throw where.error(
          "cannot read that from a %1$s of format %2$s. Set `%1$s:` to its format, such as json"
              .formatted(path.root(), payload.format()));
    }
  }
}
