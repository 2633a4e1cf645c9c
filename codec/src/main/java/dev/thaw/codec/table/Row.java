package dev.thaw.codec.table;

import dev.thaw.codec.value.Budget;
import dev.thaw.codec.value.Invalid;
import dev.thaw.codec.value.Logical;
import dev.thaw.codec.value.Struct;
import dev.thaw.codec.value.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Puts one record's values into their columns, and notes those that it cannot. */
public final class Row {
  private static final int MAX_NOTES = 5;

  private final Column top;
  private final Record record;
  private final Budget budget = new Budget();
  private final List<String> notes = new ArrayList<>();
  private boolean lacksColumn;

  Row(Column top) {
    this.top = top;
    record = top.newRecord();
  }

  /**
   * Fills the column of a {@link Need}'s source.
   *
   * @throws BadRecordException if the row would be too large
   */
  public void put(String source, @Nullable Object value) {
    put(top, record, source, value);
  }

  /** Whether a value was left out that another column could have held. */
  public boolean lacksColumn() {
    return lacksColumn;
  }

  /** Why values were left out. It names columns, and never quotes the data. */
  public Optional<String> problems() {
    return notes.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", notes));
  }

  public Record record() {
    return record;
  }

  private void put(Column struct, Record target, String source, @Nullable Object value) {
    if (value == null) {
      return;
    }
    Column[] columns = struct.fieldsFor(source);
    if (value instanceof Logical logical) {
      if (!putFirst(columns, target, logical.written(), false)) {
        put(struct, target, source, logical.meaning());
      }
    } else if (value instanceof Invalid invalid) {
      note(columns.length > 0 ? columns[0] : struct, invalid.reason());
    } else if (!putFirst(columns, target, value, false)
        && !putFirst(columns, target, value, true)
        && !isBlank(value)) {
      lacksColumn = true;
      if (columns.length > 0) {
        note(columns[0], "the value does not fit the column");
      } else {
        note(struct, "a field has no column");
      }
    }
  }

  /** {@code asText} lets a string column take any value. */
  private boolean putFirst(Column[] columns, Record target, Object value, boolean asText) {
    for (Column column : columns) {
      Object fitted;
      if (column.type.isPrimitiveType()) {
        fitted = scalar(column, value, asText);
      } else {
        fitted = takes(column, value, asText) ? convert(column, value) : null;
      }
      if (fitted != null) {
        target.set(column.position, fitted);
        return true;
      }
    }
    return false;
  }

  /** It does not look into structs, so that no value is converted more than once. */
  private static boolean takes(Column column, @Nullable Object value, boolean asText) {
    if (value == null || value instanceof Invalid) {
      return true;
    }
    return switch (column.type.typeId()) {
      case STRUCT -> value instanceof Struct;
      case LIST -> value instanceof List<?> list && takesAll(column.element(), list, asText);
      case MAP ->
          value instanceof Map<?, ?> map
              && map.keySet().stream().allMatch(key -> key(column, key) != null)
              && takesAll(column.element(), map.values(), asText);
      default -> (asText && isString(column)) || Scalars.fit(column.type, value) != null;
    };
  }

  private static boolean takesAll(Column column, Collection<?> values, boolean asText) {
    for (Object value : values) {
      if (!takes(column, value, asText)) {
        return false;
      }
    }
    return true;
  }

  private @Nullable Object convert(Column column, @Nullable Object value) {
    if (value == null) {
      return null;
    } else if (value instanceof Invalid invalid) {
      note(column, invalid.reason());
      return null;
    } else if (column.type.isPrimitiveType()) {
      return scalar(column, value, true);
    } else if (value instanceof Struct struct) {
      Record inner = column.newRecord();
      for (int i = 0; i < struct.size(); i++) {
        put(column, inner, struct.name(i), struct.value(i));
      }
      return inner;
    } else if (value instanceof List<?> list) {
      budget.spend((long) list.size() * column.leaves);
      List<@Nullable Object> elements = new ArrayList<>(list.size());
      list.forEach(element -> elements.add(convert(column.element(), element)));
      return elements;
    }
    Map<?, ?> map = (Map<?, ?>) value;
    budget.spend((long) map.size() * column.leaves);
    Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
    map.forEach((key, inner) -> entries.put(key(column, key), convert(column.element(), inner)));
    return entries;
  }

  private static @Nullable Object scalar(Column column, Object value, boolean asText) {
    return asText && isString(column) ? Text.of(value) : Scalars.fit(column.type, value);
  }

  private static @Nullable Object key(Column map, Object key) {
    return Scalars.fit(map.type.asMapType().keyType(), key);
  }

  private static boolean isString(Column column) {
    return column.type.typeId() == Type.TypeID.STRING;
  }

  /** Whether it holds nothing but nulls, and so has no type that a column could have. */
  private static boolean isBlank(@Nullable Object value) {
    if (value instanceof Struct struct) {
      return IntStream.range(0, struct.size()).allMatch(i -> isBlank(struct.value(i)));
    } else if (value instanceof List<?> list) {
      return list.stream().allMatch(Row::isBlank);
    }
    return value == null || (value instanceof Map<?, ?> map && map.isEmpty());
  }

  private void note(Column column, String reason) {
    String note = column.name.isEmpty() ? reason : column.name + ": " + reason;
    if (notes.size() < MAX_NOTES && !notes.contains(note)) {
      notes.add(note);
    }
  }
}
