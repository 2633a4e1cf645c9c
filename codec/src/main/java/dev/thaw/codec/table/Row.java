package dev.thaw.codec.table;

import dev.thaw.codec.value.Budget;
import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.Invalid;
import dev.thaw.codec.value.Logical;
import dev.thaw.codec.value.Struct;
import dev.thaw.codec.value.Text;
import dev.thaw.codec.value.TimeText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

  /**
   * Whether the value at hand has no schema, so that a string may be a time and an object a map.
   */
  private boolean isInferred;

  /** Whether the field at hand has been replaced, so that it need not hold everything. */
  private boolean isFormer;

  Row(Column top) {
    this.top = top;
    record = top.newRecord();
  }

  /**
   * Fills the column of a {@link Need}'s source.
   *
   * @throws BadRecordException if the row would be too large
   */
  public void put(String source, @Nullable Object value, boolean isInferred) {
    this.isInferred = isInferred;
    put(top, record, source, value);
  }

  /** Whether a value without a schema was left out that a new column could hold. */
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
    Column.Targets targets = struct.targetsOf(source);
    if (!targets.former().isEmpty()) {
      boolean wasFormer = isFormer;
      isFormer = true;
      putFirst(
          targets.former(),
          target,
          value instanceof DeclaredValue declared ? declared.found() : value);
      isFormer = wasFormer;
    }
    List<Column> columns = targets.current();
    if (putFirst(
            isInferred && columns.size() > 1 ? candidates(columns, value) : columns, target, value)
        || ValueKind.isBlank(value)) {
      return;
    }
    if (!columns.isEmpty()) {
      note(columns.get(0), "the value does not fit the column");
    } else if (!isFormer) {
      note(struct, value instanceof Invalid invalid ? invalid.reason() : "a field has no column");
    }
    lacksColumn |=
        isInferred
            && !isFormer
            && (struct.hasRoom
                || value instanceof DeclaredValue
                || ownColumn(columns, value).isPresent());
  }

  /** A number must not slip into a column of text while the column of numbers can be widened. */
  private static List<Column> candidates(List<Column> columns, Object value) {
    return ownColumn(columns, value).map(List::of).orElse(columns);
  }

  private static Optional<Column> ownColumn(List<Column> columns, Object value) {
    ValueKind kind = ValueKind.ofValue(value);
    return columns.stream()
        .filter(column -> ValueKind.ofColumn(column.type) == kind)
        .findFirst()
        .filter(column -> Widening.leaf(column.type).isPrimitiveType());
  }

  private boolean putFirst(List<Column> columns, Record target, Object value) {
    return putFirst(columns, target, value, false) || putFirst(columns, target, value, true);
  }

  /** {@code isLoose} lets a column take a value of another type, and a string column any. */
  private boolean putFirst(List<Column> columns, Record target, Object value, boolean isLoose) {
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      Object plain = form(column, value);
      Object fitted;
      if (plain == null) {
        return true;
      } else if (column.type.isPrimitiveType()) {
        fitted = scalar(column, plain, isLoose);
      } else {
        fitted = takes(column, plain, isLoose) ? nested(column, plain) : null;
      }
      if (fitted != null) {
        target.set(column.position, valid(column, fitted));
        return true;
      }
    }
    return false;
  }

  /** The form of a value that the column was made for. */
  private @Nullable Object form(Column column, @Nullable Object value) {
    if (value instanceof DeclaredValue declared) {
      return declared.cast();
    } else if (value instanceof Logical logical) {
      Object meaning = logical.meaning();
      boolean takesMeaning =
          meaning != null && !(meaning instanceof Invalid) && takes(column, meaning, false);
      boolean takesWritten =
          column.type.isPrimitiveType()
              ? Scalars.isOwnType(column.type, logical.written())
              : takes(column, logical.written(), false);
      return form(column, takesWritten && !takesMeaning ? logical.written() : meaning);
    }
    return value;
  }

  /** It does not look into structs, so that no value is converted more than once. */
  private boolean takes(Column column, @Nullable Object any, boolean isLoose) {
    Object value = form(column, any);
    if (value == null || value instanceof Invalid) {
      return true;
    }
    return switch (column.type.typeId()) {
      case STRUCT -> value instanceof Struct;
      case LIST -> value instanceof List<?> list && takesAll(column.element(), list, isLoose);
      case MAP ->
          entries(value) instanceof Map<?, ?> map
              && map.keySet().stream().allMatch(key -> key(column, key) != null)
              && takesAll(column.element(), map.values(), isLoose);
      default -> (isLoose && isString(column)) || scalar(column, value, isLoose) != null;
    };
  }

  private boolean takesAll(Column column, Collection<?> values, boolean isLoose) {
    for (Object value : values) {
      if (!takes(column, value, isLoose)) {
        return false;
      }
    }
    return true;
  }

  private @Nullable Object element(Column column, @Nullable Object any) {
    Object value = form(column, any);
    return value == null
        ? null
        : valid(
            column,
            column.type.isPrimitiveType() ? scalar(column, value, true) : nested(column, value));
  }

  private Object nested(Column column, Object value) {
    if (value instanceof Invalid) {
      return value;
    } else if (value instanceof List<?> list) {
      budget.spend((long) list.size() * column.leaves);
      List<@Nullable Object> elements = new ArrayList<>(list.size());
      list.forEach(inner -> elements.add(element(column.element(), inner)));
      return elements;
    } else if (column.type.isStructType()) {
      Struct struct = (Struct) value;
      Record inner = column.newRecord();
      for (int i = 0; i < struct.size(); i++) {
        put(column, inner, struct.name(i), struct.value(i));
      }
      return inner;
    }
    Map<?, ?> map = (Map<?, ?>) entries(value);
    budget.spend((long) map.size() * column.leaves);
    Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
    map.forEach((key, inner) -> entries.put(key(column, key), element(column.element(), inner)));
    return entries;
  }

  private @Nullable Object scalar(Column column, Object value, boolean isLoose) {
    if (value instanceof Invalid) {
      return value;
    } else if (isLoose && isString(column)) {
      return Text.of(value);
    }
    Object typed =
        isInferred
                && value instanceof String text
                && ValueKind.ofColumn(column.type) == ValueKind.TIME
            ? TimeText.parse(text)
            : value;
    return typed == null
        ? null
        : isLoose ? Scalars.convert(column.type, typed) : Scalars.fit(column.type, typed);
  }

  /** A JSON object as a map, and any other value as it is. */
  private Object entries(Object value) {
    if (!isInferred || !(value instanceof Struct object)) {
      return value;
    }
    Map<String, @Nullable Object> map = new LinkedHashMap<>();
    for (int i = 0; i < object.size(); i++) {
      map.put(object.name(i), object.value(i));
    }
    return map;
  }

  private @Nullable Object valid(Column column, @Nullable Object fitted) {
    if (!(fitted instanceof Invalid invalid)) {
      return fitted;
    }
    if (!isFormer) {
      note(column, invalid.reason());
    }
    return null;
  }

  private static @Nullable Object key(Column map, Object key) {
    return Scalars.fit(
        map.type.asMapType().keyType(), key instanceof Logical logical ? logical.written() : key);
  }

  private static boolean isString(Column column) {
    return column.type.typeId() == Type.TypeID.STRING;
  }

  private void note(Column column, String reason) {
    String note = column.name.isEmpty() ? reason : column.name + ": " + reason;
    if (notes.size() < MAX_NOTES && !notes.contains(note)) {
      notes.add(note);
    }
  }
}
