package dev.thaw.storage.condition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.thaw.codec.columns.convert.NumberParser;
import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.convert.ValueCast;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.LogicalValue;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * The few classes that conditions compare, and their order. A value is a {@code Long}, {@code
 * Float}, {@code Double}, {@code BigDecimal}, {@code Boolean}, {@code Instant}, {@code LocalTime},
 * {@code UUID}, or a {@code ByteBuffer} for text and bytes. As in Spark, Trino's sorting and
 * DuckDB, text is ordered by its UTF-8 bytes, and NaN is the greatest number.
 */
public final class SqlValues {
  /** Stands for each field of a record that could not be decoded. It passes no test at all. */
  public static final Object UNREADABLE = new Object();

  static final int INCOMPARABLE = Integer.MIN_VALUE;

  private static final Pattern DATE_FIRST = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");

  private SqlValues() {}

  /**
   * Converts a value of a generic row or a decoded record. A struct, list or map stays as it is.
   */
  public static @Nullable Object of(@Nullable Object value) {
    if (value instanceof CharSequence text) {
      return ByteBuffer.wrap(text.toString().getBytes(UTF_8));
    } else if (value instanceof Integer small) {
      return small.longValue();
    } else if (value instanceof JsonNumber json) {
      return requireNonNullElse(NumberParser.of(json), json.toDouble());
    } else if (value instanceof OffsetDateTime time) {
      return time.toInstant();
    } else if (value instanceof LocalDateTime time) {
      return time.toInstant(ZoneOffset.UTC);
    } else if (value instanceof LocalDate date) {
      return date.atStartOfDay().toInstant(ZoneOffset.UTC);
    } else if (value instanceof byte[] bytes) {
      return ByteBuffer.wrap(bytes);
    } else if (value instanceof LogicalValue logical) {
      return of(logical.meaning());
    }
    return value instanceof InvalidValue ? null : value;
  }

  /** Follows the keys of maps, and the fields of structs, in a value of a generic row. */
  public static @Nullable Object below(@Nullable Object value, List<String> steps) {
    Object found = value;
    for (String step : steps) {
      if (found instanceof Record struct) {
        Types.NestedField field = struct.struct().caseInsensitiveField(step);
        found = field == null ? null : struct.getField(field.name());
      } else if (found instanceof Map<?, ?> map) {
        found =
            map.entrySet().stream()
                .filter(entry -> entry.getKey().toString().equals(step))
                .findFirst()
                .map(Map.Entry::getValue)
                .orElse(null);
      } else {
        return null;
      }
    }
    return of(found);
  }

  /** Reads a date or a time as a {@code timestamptz} column would, or returns null. */
  public static @Nullable Instant timeOf(String text) {
    return DATE_FIRST.matcher(text).lookingAt()
            && ValueCast.to(Types.TimestampType.withZone(), text, TimeFormat.AUTO)
                instanceof OffsetDateTime time
        ? time.toInstant()
        : null;
  }

  /** Returns some value that a column of this type can have, to check a condition's literals on. */
  public static Object exampleOf(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> 0L;
      case STRING, BINARY, FIXED -> ByteBuffer.allocate(0);
      case DATE, TIMESTAMP, TIMESTAMP_NANO -> Instant.EPOCH;
      case TIME -> LocalTime.MIDNIGHT;
      case BOOLEAN -> false;
      case UUID -> new UUID(0, 0);
      default -> List.of();
    };
  }

  /** Says what kind of value this is, for a message. */
  static String kindOf(Object value) {
    if (value instanceof Number) {
      return "a number";
    } else if (value instanceof ByteBuffer) {
      return "text";
    } else if (value instanceof Instant) {
      return "a date or a time";
    } else if (value instanceof LocalTime) {
      return "a time of day";
    } else if (value instanceof Boolean) {
      return "true or false";
    }
    return value instanceof UUID ? "a UUID" : "a struct, a list or a map";
  }

  /** Returns a negative number, zero, a positive number or {@link #INCOMPARABLE}. */
  static int compare(@Nullable Object left, @Nullable Object right) {
    if (left instanceof Long one && right instanceof Long other) {
      return Long.compare(one, other);
    } else if (left instanceof ByteBuffer one && right instanceof ByteBuffer other) {
      return compareBytes(one, other);
    } else if (left instanceof Number one && right instanceof Number other) {
      // Adding zero turns -0.0 into 0.0.
      return isBinaryFraction(one) || isBinaryFraction(other)
          ? Double.compare(one.doubleValue() + 0.0, other.doubleValue() + 0.0)
          : decimal(one).compareTo(decimal(other));
    } else if (left instanceof Instant one && right instanceof Instant other) {
      return one.compareTo(other);
    } else if (left instanceof Boolean one && right instanceof Boolean other) {
      return one.compareTo(other);
    } else if (left instanceof LocalTime one && right instanceof LocalTime other) {
      return one.compareTo(other);
    } else if (left instanceof UUID one && right instanceof UUID other) {
      return compareBytes(UUIDUtil.convertToByteBuffer(one), UUIDUtil.convertToByteBuffer(other));
    }
    return INCOMPARABLE;
  }

  static boolean isBinaryFraction(Object value) {
    return value instanceof Double || value instanceof Float;
  }

  private static int compareBytes(ByteBuffer one, ByteBuffer other) {
    int at = one.mismatch(other);
    if (at < 0) {
      return 0;
    }
    return at < Math.min(one.remaining(), other.remaining())
        ? Byte.compareUnsigned(one.get(one.position() + at), other.get(other.position() + at))
        : one.remaining() - other.remaining();
  }

  private static BigDecimal decimal(Number number) {
    return number instanceof BigDecimal exact ? exact : BigDecimal.valueOf(number.longValue());
  }
}
