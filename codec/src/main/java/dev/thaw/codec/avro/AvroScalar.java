package dev.thaw.codec.avro;

import dev.thaw.codec.connect.ConnectType;
import dev.thaw.codec.value.DecimalBytes;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Struct;
import dev.thaw.codec.value.Times;
import dev.thaw.codec.value.Uuids;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/** An Avro type with no other inside it: its shape, and how to read it. */
record AvroScalar(Shape shape, Step step) {
  private static final String[] DURATION = {"months", "days", "millis"};

  static AvroScalar of(Schema schema) {
    AvroScalar own = standard(schema);
    ConnectType connect = ConnectProperties.typeOf(schema);
    if (connect == null) {
      return own;
    }
    Shape shape = connect.shapeWithWritten(own.shape);
    LogicalType logical = schema.getLogicalType();
    if (!(shape instanceof Shape.LogicalOf)) {
      Step plain = plain(schema).step;
      return new AvroScalar(
          shape, in -> connect.meaningOf(Objects.requireNonNull(plain.read(in)), in.budget));
    } else if (logical != null
        && !(logical instanceof LogicalTypes.Decimal && own.shape.equals(Shape.STRING))) {
      // Avro's own type counts, but for the 64 digits that converters give a decimal of no size.
      return own;
    }
    return new AvroScalar(shape, ConnectProperties.withMeaning(own.step, connect));
  }

  private static AvroScalar standard(Schema schema) {
    // As the specification asks, a logical type that is unknown or misplaced is ignored.
    LogicalType logical = schema.getLogicalType();
    if (logical instanceof LogicalTypes.Decimal decimal) {
      return new AvroScalar(
          Shape.decimal(decimal.getPrecision(), decimal.getScale()),
          in -> in.budget.generated(DecimalBytes.of(binary(schema, in), decimal.getScale())));
    }
    return switch (logical == null ? "" : logical.getName()) {
      case "big-decimal" -> new AvroScalar(Shape.STRING, AvroScalar::bigDecimal);
      case "uuid" -> uuid(plain(schema).step);
      case "date" -> new AvroScalar(Shape.DATE, in -> Times.date(in.decoder.readInt()));
      case "time-millis" -> time(1000);
      case "time-micros" -> time(1_000_000);
      case "timestamp-millis" -> timestamp(Shape.TIMESTAMPTZ, 1000);
      case "timestamp-micros" -> timestamp(Shape.TIMESTAMPTZ, 1_000_000);
      case "timestamp-nanos" -> timestamp(Shape.TIMESTAMPTZ, Times.NANOS_PER_SECOND);
      case "local-timestamp-millis" -> timestamp(Shape.TIMESTAMP, 1000);
      case "local-timestamp-micros" -> timestamp(Shape.TIMESTAMP, 1_000_000);
      case "local-timestamp-nanos" -> timestamp(Shape.TIMESTAMP, Times.NANOS_PER_SECOND);
      case "duration" -> duration();
      default -> plain(schema);
    };
  }

  private static AvroScalar plain(Schema schema) {
    return switch (schema.getType()) {
      case NULL -> new AvroScalar(Shape.NOTHING, in -> null);
      case BOOLEAN -> new AvroScalar(Shape.BOOLEAN, in -> in.decoder.readBoolean());
      case INT -> new AvroScalar(Shape.INT, in -> in.decoder.readInt());
      case LONG -> new AvroScalar(Shape.LONG, in -> in.decoder.readLong());
      case FLOAT -> new AvroScalar(Shape.FLOAT, in -> in.decoder.readFloat());
      case DOUBLE -> new AvroScalar(Shape.DOUBLE, in -> in.decoder.readDouble());
      case STRING -> new AvroScalar(Shape.STRING, AvroInput::string);
      case ENUM ->
          new AvroScalar(
              Shape.STRING, in -> in.budget.generated(in.oneOf(schema.getEnumSymbols())));
      case BYTES, FIXED -> new AvroScalar(Shape.BINARY, in -> ByteBuffer.wrap(binary(schema, in)));
      case RECORD, ARRAY, MAP, UNION ->
          throw new IllegalArgumentException("not a scalar: " + schema.getType());
    };
  }

  private static byte[] binary(Schema schema, AvroInput in) throws IOException {
    return schema.getType() == Schema.Type.FIXED ? in.fixed(schema.getFixedSize()) : in.bytes();
  }

  /** Each value has a scale of its own, so no decimal column suits them all. */
  private static Object bigDecimal(AvroInput in) throws IOException {
    AvroInput inner = new AvroInput(ByteBuffer.wrap(in.bytes()));
    return in.budget.generated(
        DecimalBytes.asText(DecimalBytes.of(inner.bytes(), inner.decoder.readInt())));
  }

  private static AvroScalar uuid(Step plain) {
    return new AvroScalar(Shape.UUID, in -> Uuids.of(Objects.requireNonNull(plain.read(in))));
  }

  private static AvroScalar time(long perSecond) {
    return new AvroScalar(Shape.TIME, in -> Times.time(in.decoder.readLong(), perSecond));
  }

  private static AvroScalar timestamp(Shape shape, long perSecond) {
    boolean isZoned = shape.equals(Shape.TIMESTAMPTZ);
    return new AvroScalar(shape, in -> Times.sinceEpoch(in.decoder.readLong(), perSecond, isZoned));
  }

  private static AvroScalar duration() {
    Map<String, Shape> fields = new LinkedHashMap<>();
    for (String name : DURATION) {
      fields.put(name, Shape.LONG);
    }
    return new AvroScalar(
        Shape.structOf(fields),
        in -> {
          ByteBuffer parts = ByteBuffer.wrap(in.fixed(12)).order(ByteOrder.LITTLE_ENDIAN);
          Object[] values = new Object[DURATION.length];
          Arrays.setAll(values, i -> Integer.toUnsignedLong(parts.getInt(i * Integer.BYTES)));
          return new Struct(DURATION, values);
        });
  }
}
