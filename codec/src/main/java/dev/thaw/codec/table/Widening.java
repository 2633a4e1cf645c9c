package dev.thaw.codec.table;

import dev.thaw.codec.value.Shape;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Says whether a column can hold a shape, and which type holds the values of both if it cannot. */
final class Widening {
  /** It holds every 64-bit integer, and most fractions to the last digit. */
  static final Shape.Scalar EXACT_FRACTION = Shape.decimal(Shape.MAX_PRECISION, 18);

  /** Each holds the values of those before it. */
  static final List<Shape.Scalar> TIMES = List.of(Shape.DATE, Shape.TIMESTAMP, Shape.TIMESTAMPTZ);

  private static final int LONG_DIGITS = 19;

  private Widening() {}

  /**
   * Whether it can as it is, or after a change that Iceberg allows. Any struct suits any other,
   * since their fields are matched one by one.
   */
  static boolean suits(Type column, Shape shape) {
    if (shape instanceof Shape.Scalar scalar) {
      return widen(column, scalar) != null;
    } else if (shape instanceof Shape.Declared declared) {
      return promoted(column, declared.scalar().type()) != null;
    } else if (shape instanceof Shape.ListOf list) {
      return column.isListType() && suits(column.asListType().elementType(), list.element());
    } else if (shape instanceof Shape.MapOf map) {
      return column.isMapType()
          && column.asMapType().keyType().equals(map.key().type())
          && suits(column.asMapType().valueType(), map.value());
    }
    return column.isStructType();
  }

  /** The type of a new column that the config does not declare. */
  static Type typeFor(Shape.Scalar scalar) {
    // Spark refuses to open a table that has a time column.
    return scalar.equals(Shape.TIME) ? Types.StringType.get() : scalar.type();
  }

  /** The type that the column needs to hold the scalar too, or null if it cannot have one. */
  static @Nullable Type widen(Type column, Shape.Scalar scalar) {
    Type promoted = column.equals(typeFor(scalar)) ? column : promoted(column, scalar.type());
    if (promoted != null) {
      return promoted;
    } else if (scalar.equals(Shape.INT) || scalar.equals(Shape.LONG)) {
      return isFloating(column) ? Types.DoubleType.get() : holdsAnyLong(column) ? column : null;
    } else if (column instanceof Types.DecimalType old
        && scalar.type() instanceof Types.DecimalType next
        && next.scale() < old.scale()) {
      int precision = Math.max(old.precision(), wholeDigits(next) + old.scale());
      return precision <= Shape.MAX_PRECISION ? Types.DecimalType.of(precision, old.scale()) : null;
    }
    return null;
  }

  /** The wider of the two, if format version 2 promotes one to the other. */
  static @Nullable Type promoted(Type column, Type other) {
    return column.equals(other) || promotes(other, column)
        ? column
        : promotes(column, other) ? other : null;
  }

  /**
   * A shape for the numbers of both, or the times of both, in the same lists and maps. For anything
   * else it is {@link Shape#NOTHING}.
   */
  static Shape join(Type column, Shape shape) {
    if (column instanceof Types.ListType list && shape instanceof Shape.ListOf other) {
      return Shape.listOf(join(list.elementType(), other.element()));
    } else if (column instanceof Types.MapType map
        && shape instanceof Shape.MapOf other
        && map.keyType().equals(other.key().type())) {
      Shape value = join(map.valueType(), other.value());
      return value.equals(Shape.NOTHING) ? value : new Shape.MapOf(other.key(), value);
    } else if (shape instanceof Shape.Scalar other
        && ValueKind.ofColumn(column) == ValueKind.ofColumn(other.type())) {
      return switch (ValueKind.ofColumn(column)) {
        case NUMBER -> joinNumbers(column, other.type());
        case TIME -> TIMES.get(Math.max(TIMES.indexOf(shapeOf(column)), TIMES.indexOf(other)));
        default -> Shape.NOTHING;
      };
    }
    return Shape.NOTHING;
  }

  /** What is inside all of a column's lists and maps. */
  static Type leaf(Type column) {
    return column instanceof Types.ListType list
        ? leaf(list.elementType())
        : column instanceof Types.MapType map ? leaf(map.valueType()) : column;
  }

  /** It leaves out the fields of structs. */
  static Shape shapeOf(Type column) {
    if (column instanceof Types.ListType list) {
      return new Shape.ListOf(shapeOf(list.elementType()));
    } else if (column instanceof Types.MapType map) {
      return new Shape.MapOf(
          new Shape.Scalar(map.keyType().asPrimitiveType()), shapeOf(map.valueType()));
    }
    return column.isStructType() ? Shape.NOTHING : new Shape.Scalar(column.asPrimitiveType());
  }

  static boolean holdsAnyLong(Type column) {
    return column instanceof Types.DecimalType && wholeDigits(column) >= LONG_DIGITS;
  }

  private static Shape joinNumbers(Type one, Type other) {
    boolean hasFloat = isFloating(one) || isFloating(other);
    if (!(one instanceof Types.DecimalType || other instanceof Types.DecimalType)) {
      return hasFloat ? Shape.DOUBLE : Shape.LONG;
    }
    int scale =
        Math.max(hasFloat ? scale(EXACT_FRACTION.type()) : 0, Math.max(scale(one), scale(other)));
    int digits =
        hasFloat ? Shape.MAX_PRECISION : Math.max(wholeDigits(one), wholeDigits(other)) + scale;
    return Shape.decimal(Math.min(digits, Shape.MAX_PRECISION), scale);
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
    return (from instanceof Types.IntegerType && to instanceof Types.LongType)
        || (from instanceof Types.FloatType && to instanceof Types.DoubleType)
        || (from instanceof Types.DecimalType narrow
            && to instanceof Types.DecimalType wide
            && narrow.scale() == wide.scale()
            && narrow.precision() <= wide.precision());
  }
}
