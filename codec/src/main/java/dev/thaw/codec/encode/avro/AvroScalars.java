package dev.thaw.codec.encode.avro;

import static dev.thaw.codec.value.TimeValues.NANOS_PER_SECOND;

import dev.thaw.codec.encode.binding.ColumnCast;
import dev.thaw.codec.encode.binding.SourceColumn;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.UUIDUtil;

/** Makes the writers for the Avro types that have no other type inside. */
final class AvroScalars {
  private AvroScalars() {}

  static AvroWriter of(Schema schema, SourceColumn source) {
    LogicalType logical = schema.getLogicalType();
    ColumnCast to = new ColumnCast(source, describe(schema));
    // A writer that did not know the logical type kept its bytes.
    if (logical == null || (source.is(TypeID.BINARY, TypeID.FIXED) && isBinary(schema))) {
      return plain(schema, to);
    } else if (logical instanceof LogicalTypes.Decimal decimal) {
      return binary(
          schema,
          to,
          to.toDecimal(decimal.getPrecision(), decimal.getScale())
              .andThen(number -> unscaled(number, schema)));
    }
    return switch (logical.getName()) {
      case "big-decimal" -> binary(schema, to, to.toDecimal().andThen(it -> big(it, schema)));
      case "uuid" -> uuid(schema, to);
      case "date" -> whole(to.times().toDays());
      case "time-millis" -> whole(to.times().sinceMidnight(1000));
      case "time-micros" -> whole(to.times().sinceMidnight(1_000_000));
      case "timestamp-millis", "local-timestamp-millis" -> whole(to.times().sinceEpoch(1000));
      case "timestamp-micros", "local-timestamp-micros" -> whole(to.times().sinceEpoch(1_000_000));
      case "timestamp-nanos", "local-timestamp-nanos" ->
          whole(to.times().sinceEpoch(NANOS_PER_SECOND));
      default -> plain(schema, to);
    };
  }

  static String describe(Schema schema) {
    LogicalType logical = schema.getLogicalType();
    if (logical instanceof LogicalTypes.Decimal decimal) {
      return "decimal(%d, %d)".formatted(decimal.getPrecision(), decimal.getScale());
    } else if (logical != null) {
      return logical.getName();
    }
    return switch (schema.getType()) {
      case RECORD, ENUM, FIXED -> schema.getType().getName() + " " + schema.getName();
      default -> schema.getType().getName();
    };
  }

  private static AvroWriter plain(Schema schema, ColumnCast to) {
    return switch (schema.getType()) {
      case BOOLEAN -> {
        Predicate<Object> flag = to.toBoolean();
        yield (value, out) -> out.writeBoolean(flag.test(value));
      }
      case INT -> whole(to.toInt());
      case LONG -> whole(to.toLong());
      case FLOAT -> {
        Function<Object, Float> number = to.toFloat();
        yield (value, out) -> out.writeFloat(number.apply(value));
      }
      case DOUBLE -> {
        ToDoubleFunction<Object> number = to.toDouble();
        yield (value, out) -> out.writeDouble(number.applyAsDouble(value));
      }
      case STRING -> text(to.toText());
      case ENUM -> symbol(schema, to);
      case BYTES, FIXED -> binary(schema, to, to.toBytes());
      case NULL -> (value, out) -> to.check(false);
      case RECORD, ARRAY, MAP, UNION -> throw to.wrongType();
    };
  }

  /** An int has the same encoding as a long of that value. */
  private static AvroWriter whole(ToLongFunction<Object> number) {
    return (value, out) -> out.writeLong(number.applyAsLong(value));
  }

  private static AvroWriter text(Function<Object, String> text) {
    return (value, out) -> out.writeString(text.apply(value));
  }

  private static AvroWriter symbol(Schema schema, ColumnCast to) {
    to.expect(TypeID.STRING, TypeID.BINARY);
    Function<Object, String> text = to.toText();
    return (value, out) -> {
      String symbol = text.apply(value);
      String known = schema.hasEnumSymbol(symbol) ? symbol : schema.getEnumDefault();
      to.check(known != null);
      out.writeEnum(schema.getEnumOrdinal(known));
    };
  }

  private static AvroWriter uuid(Schema schema, ColumnCast to) {
    if (isBinary(schema)) {
      return binary(schema, to, to.toUuid().andThen(UUIDUtil::convert));
    }
    // Text stays in the case that it was written in.
    return text(to.source().is(TypeID.STRING) ? to.toText() : to.toUuid().andThen(UUID::toString));
  }

  private static AvroWriter binary(Schema schema, ColumnCast to, Function<Object, byte[]> bytes) {
    if (schema.getType() == Schema.Type.BYTES) {
      return (value, out) -> out.writeBytes(bytes.apply(value));
    }
    return (value, out) -> {
      byte[] fixed = bytes.apply(value);
      to.check(fixed.length == schema.getFixedSize());
      out.writeFixed(fixed);
    };
  }

  private static boolean isBinary(Schema schema) {
    return schema.getType() == Schema.Type.BYTES || schema.getType() == Schema.Type.FIXED;
  }

  private static byte[] unscaled(BigDecimal number, Schema schema) {
    byte[] digits = number.unscaledValue().toByteArray();
    if (schema.getType() == Schema.Type.BYTES) {
      return digits;
    }
    byte[] padded = new byte[schema.getFixedSize()];
    Arrays.fill(padded, (byte) (number.signum() < 0 ? -1 : 0));
    System.arraycopy(digits, 0, padded, padded.length - digits.length, digits.length);
    return padded;
  }

  private static byte[] big(BigDecimal number, Schema schema) {
    return ByteBuffers.toByteArray(
        new Conversions.BigDecimalConversion().toBytes(number, schema, schema.getLogicalType()));
  }
}
