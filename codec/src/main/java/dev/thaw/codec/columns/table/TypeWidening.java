package dev.thaw.codec.columns.table;

import dev.thaw.codec.value.ValueShape;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Says whether a column can hold a shape, and which type holds the values of both if it cannot. */
final class TypeWidening {
  /** A decimal that holds every 64-bit integer, and most fractions to the last digit. */
  static final ValueShape.Scalar EXACT_FRACTION = ValueShape.decimal(ValueShape.MAX_PRECISION, 18);

  /** Each of these types holds the values of those before it. */
  static final List<ValueShape.Scalar> TIMES =
      List.of(ValueShape.DATE, ValueShape.TIMESTAMP, ValueShape.TIMESTAMPTZ);

  private static final int LONG_DIGITS = 19;

  private TypeWidening() {}

  /**
   * Whether the column can hold the shape, as it is or after a change that Iceberg allows. Any
   * struct suits any other, since their fields are matched one by one.
   */
  static boolean suits(Type column, ValueShape shape) {
    if (shape instanceof ValueShape.Scalar scalar) {
      return widen(column, scalar) != null;
    } else if (shape instanceof ValueShape.Declared declared) {
      return promoted(column, declared.scalar().type()) != null;
    } else if (shape instanceof ValueShape.ListOf list) {
      return column.isListType() && suits(column.asListType().elementType(), list.element());
    } else if (shape instanceof ValueShape.MapOf map) {
      return column.isMapType()
          && column.asMapType().keyType().equals(map.key().type())
          && suits(column.asMapType().valueType(), map.value());
    }
    return column.isStructType();
  }

  /** Returns the type of a new column that the config does not declare. */
  static Type typeFor(ValueShape.Scalar scalar) {
    // Spark refuses to open a table that has a time column.
    return scalar.equals(ValueShape.TIME) ? Types.StringType.get() : scalar.type();
  }

  /** Returns the type that the column needs for the scalar, or null if it cannot change to one. */
  static @Nullable Type widen(Type column, ValueShape.Scalar scalar) {
    Type promoted = column.equals(typeFor(scalar)) ? column : promoted(column, scalar.type());
    if (promoted != null) {
      return promoted;
    } else if (scalar.equals(ValueShape.INT) || scalar.equals(ValueShape.LONG)) {
      return isFloating(column) ? Types.DoubleType.get() : holdsAnyLong(column) ? column : null;
    } else if (column instanceof Types.DecimalType old
        && scalar.type() instanceof Types.DecimalType next
        && next.scale() < old.scale()) {
      int precision = Math.max(old.precision(), wholeDigits(next) + old.scale());
      return precision <= ValueShape.MAX_PRECISION
          ? Types.DecimalType.of(precision, old.scale())
          : null;
    }
    return null;
  }

  /** Returns the wider type if format version 2 promotes one to the other, or else null. */
  static @Nullable Type promoted(Type column, Type other) {
    return column.equals(other) || promotes(other, column)
        ? column
        : promotes(column, other) ? other : null;
  }

  /**
   * Returns a shape that holds the numbers of both, or the times of both, in the same lists and
   * maps. For anything else it returns {@link ValueShape#NOTHING}.
   */
  static ValueShape join(Type column, ValueShape shape) {
    if (column instanceof Types.ListType list && shape instanceof ValueShape.ListOf other) {
      return ValueShape.listOf(join(list.elementType(), other.element()));
    } else if (column instanceof Types.MapType map
        && shape instanceof ValueShape.MapOf other
        && map.keyType().equals(other.key().type())) {
      ValueShape value = join(map.valueType(), other.value());
      return value.equals(ValueShape.NOTHING) ? value : new ValueShape.MapOf(other.key(), value);
    } else if (shape instanceof ValueShape.Scalar other
        && ValueKind.ofColumn(column) == ValueKind.ofColumn(other.type())) {
      return switch (ValueKind.ofColumn(column)) {
        case NUMBER -> joinNumbers(column, other.type());
        case TIME -> TIMES.get(Math.max(TIMES.indexOf(shapeOf(column)), TIMES.indexOf(other)));
        default -> ValueShape.NOTHING;
      };
    }
    return ValueShape.NOTHING;
  }

  /** Returns the type inside all of a column's lists and maps. */
  static Type leaf(Type column) {
    return column instanceof Types.ListType list
        ? leaf(list.elementType())
        : column instanceof Types.MapType map ? leaf(map.valueType()) : column;
  }

  /** Returns a column's shape, without the fields of its structs. */
  static ValueShape shapeOf(Type column) {
    if (column instanceof Types.ListType list) {
      return new ValueShape.ListOf(shapeOf(list.elementType()));
    } else if (column instanceof Types.MapType map) {
      return new ValueShape.MapOf(
          new ValueShape.Scalar(map.keyType().asPrimitiveType()), shapeOf(map.valueType()));
    }
    return column.isStructType()
        ? ValueShape.NOTHING
        : new ValueShape.Scalar(column.asPrimitiveType());
  }

  static boolean holdsAnyLong(Type column) {
    return column instanceof Types.DecimalType && wholeDigits(column) >= LONG_DIGITS;
  }

  private static ValueShape joinNumbers(Type one, Type other) {
    boolean hasFloat = isFloating(one) || isFloating(other);
    if (!(one instanceof Types.DecimalType || other instanceof Types.DecimalType)) {
      return hasFloat ? ValueShape.DOUBLE : ValueShape.LONG;
    }
    int scale =
        Math.max(hasFloat ? scale(EXACT_FRACTION.type()) : 0, Math.max(scale(one), scale(other)));
    int digits =
        hasFloat
            ? ValueShape.MAX_PRECISION
            : Math.max(wholeDigits(one), wholeDigits(other)) + scale;
    return ValueShape.decimal(Math.min(digits, ValueShape.MAX_PRECISION), scale);
  }

  private static boolean isFloating(Type type) {
    return type instanceof Types.FloatType || type instanceof Types.DoubleType;
  }

  private static int scale(Type number) {
    return number instanceof Types.DecimalType decimal ? decimal.scale() : 0;
  }

  private static int wholeDigits(Type number) {
    return number instanceof Types.DecimalType decimal
        ? decimal.precision() - decimal.scale()
        : LONG_DIGITS;
  }

  private static boolean promotes(Type from, Type to) {
    return to.isPrimitiveType() && TypeUtil.isPromotionAllowed(from, to.asPrimitiveType());
  }
}
