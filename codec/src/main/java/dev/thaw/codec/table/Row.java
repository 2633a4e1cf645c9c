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
import java.util.OptionalInt;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Puts one record's values into their columns, and notes those that it cannot. */
public final class Row {
  private static final int MAX_NOTES = 5;
  private static final String MISFIT = "the value does not fit the column";

  /**
   * How far a column may go to take a value. Each is tried on all of a field's columns before the
   * next.
   */
  private enum Fit {
    /** It has the value's own type. */
    EXACT,
    /** It takes a number or a time of another type, and as a string column any value. */
    CONVERTED,
    /**
     * It leaves out what no wider column could hold either, such as text among a list's numbers.
     */
    PARTLY
  }

  private final Column top;
  private final Record record;
  private final Budget budget = new Budget();
  private final List<String> notes = new ArrayList<>();
  private boolean lacksColumn;
  private int undeclared;
  private boolean hasUnfitNumber;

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

  /**
   * The lowest id of a declared {@link Replacement} that waits to be filled, and that was given a
   * value without that declaration.
   */
  public OptionalInt undeclared() {
    return undeclared == 0 ? OptionalInt.empty() : OptionalInt.of(undeclared);
  }

  /** Whether a number was left out that no type holds together with the field's others. */
  public boolean hasUnfitNumber() {
    return hasUnfitNumber;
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
      putFirst(targets.former(), target, asFound(value));
      isFormer = wasFormer;
    }
    List<Column> columns = targets.current();
    if (isInferred
        && columns.size() > 1
        && value instanceof Struct object
        && putBoth(columns, target, object)) {
      return;
    }
    if (!putFirst(
            isInferred && columns.size() > 1 ? candidates(columns, value) : columns, target, value)
        && !ValueKind.isBlank(value)) {
      leaveOut(struct, source, value);
    }
  }

  private static Object asFound(Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(element -> element == null ? null : asFound(element)).toList();
    }
    return value instanceof DeclaredValue declared ? declared.found() : value;
  }

  /** Returns false unless the field has a struct, and a map beside it for whole objects. */
  private boolean putBoth(List<Column> columns, Record target, Struct object) {
    List<Column> alike = ofKind(columns, object);
    if (alike.size() < 2 || !alike.get(0).type.isStructType() || !alike.get(1).type.isMapType()) {
      return false;
    }
    Column struct = alike.get(0);
    Record known = struct.newRecord();
    for (int i = 0; i < object.size(); i++) {
      if (!struct.targetsOf(object.name(i)).current().isEmpty()) {
        put(struct, known, object.name(i), object.value(i));
      }
    }
    target.set(struct.position, known);
    if (!putFirst(alike.subList(1, 2), target, object)) {
      note(alike.get(1), MISFIT);
      lacksColumn = true;
    }
    return true;
  }

  private void leaveOut(Column struct, String source, Object value) {
    List<Column> columns = struct.targetsOf(source).current();
    boolean isDeclared = DeclaredShapes.shapeOf(value).isPresent();
    boolean canWiden = !isDeclared && !ofKind(columns, value).isEmpty();
    Replacement replacement = columns.isEmpty() ? null : columns.get(0).replacement;
    if (replacement != null
        && replacement.isDeclared()
        && !isDeclared
        && !(isInferred && canWiden)) {
      if (!replacement.pending()) {
        note(columns.get(0), "its type was declared, and the config no longer has that");
      } else if (undeclared == 0 || replacement.column() < undeclared) {
        undeclared = replacement.column();
      }
      return;
    } else if (!columns.isEmpty()) {
      note(columns.get(0), MISFIT);
    } else if (!isFormer) {
      note(struct, value instanceof Invalid invalid ? invalid.reason() : "a field has no column");
    }
    boolean canAdd =
        isDeclared
            ? columns.isEmpty()
            : struct.hasRoom && source.length() <= FieldLimits.MAX_NAME_LENGTH;
    lacksColumn |= isInferred && !isFormer && !(value instanceof Invalid) && (canAdd || canWiden);
  }

  /** A number must not slip into a column of text while the column of numbers can be widened. */
  private static List<Column> candidates(List<Column> columns, Object value) {
    List<Column> alike = ofKind(columns, value);
    return !alike.isEmpty() && Widening.leaf(alike.get(0).type).isPrimitiveType() ? alike : columns;
  }

  private static List<Column> ofKind(List<Column> columns, Object value) {
    ValueKind kind = ValueKind.ofValue(value);
    return columns.stream().filter(column -> ValueKind.ofColumn(column.type) == kind).toList();
  }

  private boolean putFirst(List<Column> columns, Record target, Object value) {
    return putFirst(columns, target, value, Fit.EXACT)
        || putFirst(columns, target, value, Fit.CONVERTED)
        || (isInferred && !isFormer && putFirst(ofKind(columns, value), target, value, Fit.PARTLY));
  }

  private boolean putFirst(List<Column> columns, Record target, Object value, Fit fit) {
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      Object plain = form(column, value);
      Object fitted;
      if (plain == null) {
        return true;
      } else if (column.type.isPrimitiveType()) {
        fitted = scalar(column, plain, fit);
      } else {
        fitted = takes(column, plain, fit) ? nested(column, plain) : null;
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
          meaning != null && !(meaning instanceof Invalid) && takes(column, meaning, Fit.EXACT);
      boolean takesWritten =
          column.type.isPrimitiveType()
              ? Scalars.isOwnType(column.type, logical.written())
              : takes(column, logical.written(), Fit.EXACT);
      return form(column, takesWritten && !takesMeaning ? logical.written() : meaning);
    }
    return value;
  }

  /** It does not look into structs, so that no value is converted more than once. */
  private boolean takes(Column column, @Nullable Object any, Fit fit) {
    Object value = form(column, any);
    if (value == null
        || value instanceof Invalid
        || (fit == Fit.PARTLY && isStranger(column, value))) {
      return true;
    }
    return switch (column.type.typeId()) {
      case STRUCT -> value instanceof Struct;
      case LIST -> value instanceof List<?> list && takesAll(column.element(), list, fit);
      case MAP ->
          entries(value) instanceof Map<?, ?> map
              && map.keySet().stream().allMatch(key -> key(column, key) != null)
              && takesAll(column.element(), map.values(), fit);
      default -> (fit != Fit.EXACT && isString(column)) || scalar(column, value, fit) != null;
    };
  }

  private boolean takesAll(Column column, Collection<?> values, Fit fit) {
    for (Object value : values) {
      if (!takes(column, value, fit)) {
        return false;
      }
    }
    return true;
  }

  private @Nullable Object element(Column column, @Nullable Object any) {
    Object value = form(column, any);
    if (value == null) {
      return null;
    }
    Object fitted =
        column.type.isPrimitiveType()
            ? scalar(column, value, Fit.PARTLY)
            : isInferred && isStranger(column, value) ? null : nested(column, value);
    return valid(
        column,
        fitted == null && !ValueKind.isBlank(value)
            ? new Invalid("an element is of another kind than the others")
            : fitted);
  }

  /** Whether an element is of a kind for which its list or map will never change its type. */
  private static boolean isStranger(Column column, Object value) {
    ValueKind own = ValueKind.ofColumn(column.type);
    return own != ValueKind.TIME && !(value instanceof Invalid) && own != ValueKind.ofValue(value);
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

  private @Nullable Object scalar(Column column, Object value, Fit fit) {
    if (value instanceof Invalid) {
      return value;
    } else if (fit != Fit.EXACT && isString(column)) {
      return Text.of(value);
    }
    Object typed =
        isInferred
                && value instanceof String text
                && ValueKind.ofColumn(column.type) == ValueKind.TIME
            ? TimeText.parse(text)
            : value;
    if (typed == null || fit == Fit.EXACT) {
      return typed == null ? null : Scalars.fit(column.type, typed);
    }
    Object converted = Scalars.convert(column.type, typed);
    boolean isHopeless =
        converted == null
            && fit == Fit.PARTLY
            && ValueKind.ofValue(value) == ValueKind.NUMBER
            && ValueKind.ofColumn(column.type) == ValueKind.NUMBER
            && ShapeInference.outgrowsAll(column.type, value);
    hasUnfitNumber |= isHopeless;
    return isHopeless
        ? new Invalid("no type holds this number together with the others")
        : converted;
  }

  /** A JSON object as a map, and any other value as it is. */
  private Object entries(Object value) {
    return isInferred && value instanceof Struct object ? object.asMap() : value;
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
