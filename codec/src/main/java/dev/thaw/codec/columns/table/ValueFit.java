package dev.thaw.codec.columns.table;

import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.TimeText;
import dev.thaw.codec.value.ValueText;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * Says whether a column takes a value, and in which form. It changes no row.
 *
 * @param isInferred whether the value has no schema, so that a string may be a time and an object a
 *     map
 */
record ValueFit(boolean isInferred) {
  static final ValueFit INFERRED = new ValueFit(true);
  static final ValueFit WITH_SCHEMA = new ValueFit(false);
  static final InvalidValue UNFIT_NUMBER =
      new InvalidValue("no type holds this number together with the others");

  /** How far a value may be converted. Each degree is tried on all columns before the next. */
  enum Degree {
    /** The column has the value's own type. */
    EXACT,
    /** The column takes a number or a time of another type. A string column takes any value. */
    CONVERTED,
    /** The column leaves out what no wider one could hold, such as text in a list of numbers. */
    PARTLY
  }

  /**
   * Chooses between the meaning and the written form of a {@link LogicalValue}: the written form
   * only if the column was made for that. {@link FieldPlacement} makes the same choice for types.
   */
  @Nullable Object formFor(OwnedColumn column, @Nullable Object value) {
    if (value instanceof DeclaredValue declared) {
      return declared.cast();
    } else if (value instanceof LogicalValue logical) {
      Object meaning = logical.meaning();
      boolean takesMeaning =
          meaning != null
              && !(meaning instanceof InvalidValue)
              && takes(column, meaning, Degree.EXACT);
      boolean takesWritten =
          column.type.isPrimitiveType()
              ? ScalarFit.isOwnType(column.type, logical.written())
              : takes(column, logical.written(), Degree.EXACT);
      return formFor(column, takesWritten && !takesMeaning ? logical.written() : meaning);
    }
    return value;
  }

  /** Whether the column takes the value. Structs are not entered, to convert no value twice. */
  boolean takes(OwnedColumn column, @Nullable Object any, Degree degree) {
    Object value = formFor(column, any);
    if (value == null
        || value instanceof InvalidValue
        || (degree == Degree.PARTLY && isOfOtherKind(column, value))) {
      return true;
    }
    return switch (column.type.typeId()) {
      case STRUCT -> value instanceof StructValue;
      case LIST -> value instanceof List<?> list && takesAll(column.element(), list, degree);
      case MAP ->
          entries(value) instanceof Map<?, ?> map
              && map.keySet().stream().allMatch(key -> key(column, key) != null)
              && takesAll(column.element(), map.values(), degree);
      default ->
          (degree != Degree.EXACT && isString(column)) || scalar(column, value, degree) != null;
    };
  }

  private boolean takesAll(OwnedColumn column, Collection<?> values, Degree degree) {
    for (Object value : values) {
      if (!takes(column, value, degree)) {
        return false;
      }
    }
    return true;
  }

  /** Whether an element is of a kind for which its list or map will never change its type. */
  static boolean isOfOtherKind(OwnedColumn column, Object value) {
    ValueKind own = ValueKind.ofColumn(column.type);
    return own != ValueKind.TIME
        && !(value instanceof InvalidValue)
        && own != ValueKind.ofValue(value);
  }

  @Nullable Object scalar(OwnedColumn column, Object value, Degree degree) {
    if (value instanceof InvalidValue) {
      return value;
    } else if (degree != Degree.EXACT && isString(column)) {
      return ValueText.of(value);
    }
    Object typed =
        isInferred
                && value instanceof String text
                && ValueKind.ofColumn(column.type) == ValueKind.TIME
            ? TimeText.parse(text)
            : value;
    if (typed == null || degree == Degree.EXACT) {
      return typed == null ? null : ScalarFit.fit(column.type, typed);
    }
    Object converted = ScalarFit.convert(column.type, typed);
    boolean fitsNoColumn =
        converted == null
            && degree == Degree.PARTLY
            && ValueKind.ofValue(value) == ValueKind.NUMBER
            && ValueKind.ofColumn(column.type) == ValueKind.NUMBER
            && ShapeInference.outgrowsAll(column.type, value);

    return fitsNoColumn ? UNFIT_NUMBER : converted;
  }

  /** Returns a JSON object as a map, and any other value unchanged. */
  Object entries(Object value) {
    return isInferred && value instanceof StructValue object ? object.asMap() : value;
  }

  static @Nullable Object key(OwnedColumn map, Object key) {
    return ScalarFit.fit(
        map.type.asMapType().keyType(),
        key instanceof LogicalValue logical ? logical.written() : key);
  }

  private static boolean isString(OwnedColumn column) {
    return column.type.typeId() == Type.TypeID.STRING;
  }
}
