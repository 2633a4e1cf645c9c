package dev.thaw.storage.table.generic.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Turns what a file stores into the same value in the type of the table's column. The file's type
 * says what the value is. A value that the table's type cannot hold is an error.
 */
final class ValueConversions {
  private final PrimitiveType file;
  private final PrimitiveTypeName physical;
  private final @Nullable LogicalTypeAnnotation annotation;
  private final Type table;

  private ValueConversions(PrimitiveType file, Type table) {
    this.file = file;
    this.physical = file.getPrimitiveTypeName();
    this.annotation = file.getLogicalTypeAnnotation();
    this.table = table;
  }

  /** Types that do not match fail only at the first value, since a column of nulls fits any. */
  static UnaryOperator<Object> of(PrimitiveType file, Type table, boolean rawText) {
    UnaryOperator<Object> conversion = new ValueConversions(file, table).find(rawText);
    return conversion != null
        ? conversion
        : value -> {
          throw mismatch(describe(file), table);
        };
  }

  static IllegalArgumentException mismatch(String stored, Type table) {
    return new IllegalArgumentException(
        "the file has %s, which is not the table's %s".formatted(stored, table));
  }

  static IllegalArgumentException misfit(PrimitiveType file, Type table) {
    return new IllegalArgumentException(
        "a value of the file's %s does not fit the table's %s".formatted(describe(file), table));
  }

  private @Nullable UnaryOperator<Object> find(boolean rawText) {
    return switch (table.typeId()) {
      case BOOLEAN -> physical == PrimitiveTypeName.BOOLEAN ? value -> value : null;
      case INTEGER, LONG -> isInteger() ? integer() : null;
      case FLOAT, DOUBLE -> floating();
      case DECIMAL -> decimal((Types.DecimalType) table);
      case DATE ->
          annotation instanceof DateLogicalTypeAnnotation
              ? value -> LocalDate.ofEpochDay((Integer) value)
              : null;
      case TIME -> TimeConversions.time(file, table);
      case TIMESTAMP, TIMESTAMP_NANO -> TimeConversions.timestamp(file, table);
      case STRING ->
          isBytes() && physical == PrimitiveTypeName.BINARY
              ? value -> text((Binary) value, rawText)
              : null;
      case BINARY, GEOMETRY, GEOGRAPHY ->
          isBytes() ? value -> ByteBuffer.wrap(((Binary) value).getBytes()) : null;
      case FIXED ->
          isFixed(((Types.FixedType) table).length()) ? value -> ((Binary) value).getBytes() : null;
      case UUID -> isFixed(16) ? value -> UUIDUtil.convert(((Binary) value).getBytes()) : null;
      default -> null;
    };
  }

  private UnaryOperator<Object> integer() {
    boolean toLong = table.typeId() == Type.TypeID.LONG;
    if (!isUnsigned() && toLong == (physical == PrimitiveTypeName.INT64)) {
      return value -> value;
    }
    long mask = mask();
    long min = isUnsigned() ? 0 : toLong ? Long.MIN_VALUE : Integer.MIN_VALUE;
    long max = toLong ? Long.MAX_VALUE : Integer.MAX_VALUE;
    return value -> {
      long number = ((Number) value).longValue() & mask;
      if (number < min || number > max) {
        throw misfit(file, table);
      }
      return toLong ? (Object) number : (Object) (int) number;
    };
  }

  private @Nullable UnaryOperator<Object> floating() {
    boolean toDouble = table.typeId() == Type.TypeID.DOUBLE;
    if (physical == (toDouble ? PrimitiveTypeName.DOUBLE : PrimitiveTypeName.FLOAT)) {
      return value -> value;
    }
    Function<Object, Number> stored;
    if (annotation instanceof Float16LogicalTypeAnnotation) {
      stored = value -> half((Binary) value);
    } else if (physical == PrimitiveTypeName.FLOAT || physical == PrimitiveTypeName.DOUBLE) {
      stored = value -> (Number) value;
    } else if (isInteger()) {
      stored = this::exactInteger;
    } else {
      return null;
    }
    return value -> {
      Number exact = stored.apply(value);
      double near = toDouble ? exact.doubleValue() : exact.floatValue();
      if (exact instanceof BigDecimal integer
          ? integer.compareTo(new BigDecimal(near)) != 0
          : Double.compare(near, exact.doubleValue()) != 0) {
        throw misfit(file, table);
      }
      return toDouble ? (Object) near : (Object) (float) near;
    };
  }

  private @Nullable UnaryOperator<Object> decimal(Types.DecimalType wanted) {
    if (!(annotation instanceof DecimalLogicalTypeAnnotation stored)) {
      return isInteger() ? value -> fitted(exactInteger(value), wanted) : null;
    }
    int scale = stored.getScale();
    boolean fits = scale == wanted.scale() && stored.getPrecision() <= wanted.precision();
    return value -> {
      BigDecimal number =
          value instanceof Binary bytes
              ? new BigDecimal(new BigInteger(bytes.getBytesUnsafe()), scale)
              : BigDecimal.valueOf(((Number) value).longValue(), scale);
      return fits ? number : fitted(number, wanted);
    };
  }

  private BigDecimal fitted(BigDecimal number, Types.DecimalType wanted) {
    BigDecimal scaled = number.setScale(wanted.scale(), RoundingMode.DOWN);
    if (scaled.compareTo(number) != 0 || scaled.precision() > wanted.precision()) {
      throw misfit(file, table);
    }
    return scaled;
  }

  private BigDecimal exactInteger(Object value) {
    long number = ((Number) value).longValue() & mask();
    return number < 0 && isUnsigned()
        ? new BigDecimal(Long.toUnsignedString(number))
        : BigDecimal.valueOf(number);
  }

  /** Parquet stores an unsigned number as the signed one with the same bits. */
  private long mask() {
    return annotation instanceof IntLogicalTypeAnnotation integer && !integer.isSigned()
        ? -1L >>> (Long.SIZE - integer.getBitWidth())
        : -1L;
  }

  private boolean isUnsigned() {
    return annotation instanceof IntLogicalTypeAnnotation integer && !integer.isSigned();
  }

  private boolean isInteger() {
    return (physical == PrimitiveTypeName.INT32 || physical == PrimitiveTypeName.INT64)
        && (annotation == null || annotation instanceof IntLogicalTypeAnnotation);
  }

  private boolean isBytes() {
    return (physical == PrimitiveTypeName.BINARY
            || physical == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY)
        && !(annotation instanceof DecimalLogicalTypeAnnotation)
        && !(annotation instanceof Float16LogicalTypeAnnotation);
  }

  private boolean isFixed(int length) {
    return isBytes()
        && physical == PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY
        && file.getTypeLength() == length;
  }

  /** Java decodes bad bytes as U+FFFD, so only text with that character needs a check. */
  private static Object text(Binary stored, boolean rawText) {
    String text = stored.toStringUsingUTF8();
    if (text.indexOf(0xFFFD) < 0 || Arrays.equals(text.getBytes(UTF_8), stored.getBytesUnsafe())) {
      return text;
    }
    if (!rawText) {
      throw new IllegalArgumentException("a string is not UTF-8");
    }
    return ByteBuffer.wrap(stored.getBytes());
  }

  /** Decodes IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction. */
  private static float half(Binary stored) {
    short bits = stored.toByteBuffer().order(ByteOrder.LITTLE_ENDIAN).getShort();
    int exponent = (bits >> 10) & 0x1F;
    int fraction = bits & 0x3FF;
    float size =
        switch (exponent) {
          case 0 -> Math.scalb((float) fraction, -24);
          case 0x1F -> fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
          default -> Math.scalb((float) (0x400 + fraction), exponent - 25);
        };
    return bits < 0 ? -size : size;
  }

  private static String describe(PrimitiveType file) {
    LogicalTypeAnnotation annotation = file.getLogicalTypeAnnotation();
    if (annotation instanceof IntLogicalTypeAnnotation integer) {
      return (integer.isSigned() ? "INT" : "UINT") + integer.getBitWidth();
    }
    return (annotation == null ? file.getPrimitiveTypeName() : annotation).toString();
  }
}
