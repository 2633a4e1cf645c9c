package dev.thaw.testkit;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.BoundField;
import org.apache.kafka.common.protocol.types.Field;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.Struct;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.protocol.types.Type;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/**
 * Makes well-formed requests and replies of any type and version from kafka-clients' own schemas.
 * The same seed gives the same frames. A frame comes without its size.
 */
public final class SeededFrames {
  public static final String CLIENT_ID = "seeded";

  private final Random random;
  private final Map<String, ?> fixed;

  /** {@code fixed} maps a field's name to the value that it must have, or to a list of choices. */
  public SeededFrames(Random random, Map<String, ?> fixed) {
    this.random = random;
    this.fixed = fixed;
  }

  /** Returns all versions, including unstable ones, which a broker can be told to offer. */
  public static List<Short> versions(ApiKeys api) {
    return Stream.iterate(
            api.oldestVersion(), v -> v <= api.latestVersion(true), v -> (short) (v + 1))
        .toList();
  }

  public byte[] request(ApiKeys api, short version, int correlationId) {
    return frame(
        new RequestHeaderData()
            .setRequestApiKey(api.id)
            .setRequestApiVersion(version)
            .setCorrelationId(correlationId)
            .setClientId(CLIENT_ID),
        api.requestHeaderVersion(version),
        api.messageType.requestSchemas()[version]);
  }

  public byte[] reply(ApiKeys api, short version, int correlationId) {
    return frame(
        new ResponseHeaderData().setCorrelationId(correlationId),
        api.responseHeaderVersion(version),
        api.messageType.responseSchemas()[version]);
  }

  private byte[] frame(Message header, short headerVersion, Schema schema) {
    Object body = value("", schema);
    ByteBuffer start = MessageUtil.toByteBufferAccessor(header, headerVersion).buffer();
    ByteBuffer frame = ByteBuffer.allocate(start.remaining() + schema.sizeOf(body)).put(start);
    schema.write(frame, body);
    return frame.array();
  }

  private Object value(String name, Type type) {
    if (type instanceof Schema schema) {
      Struct struct = new Struct(schema);
      for (BoundField field : schema.fields()) {
        struct.set(field, value(field.def.name, field.def.type));
      }
      return struct;
    }
    if (type instanceof TaggedFields tagged) {
      Map<Integer, Object> values = new TreeMap<>();
      for (Map.Entry<Integer, Field> tag : new TreeMap<>(tagged.fields()).entrySet()) {
        values.put(tag.getKey(), value(tag.getValue().name, tag.getValue().type));
      }
      return values;
    }
    if (type.isArray()) {
      Object[] items = new Object[1 + random.nextInt(2)];
      Arrays.setAll(items, i -> value(name, type.arrayElementType().orElseThrow()));
      return items;
    }
    Object any = scalar(type.toString().replaceAll("COMPACT_|NULLABLE_", ""));
    Object given = fixed.get(name);
    if (given instanceof List<?> choices) {
      given = choices.get(random.nextInt(choices.size()));
    }
    return given != null && any.getClass().isInstance(given) ? given : any;
  }

  private Object scalar(String type) {
    long number = number();
    return switch (type) {
      case "BOOLEAN" -> Boolean.valueOf(random.nextBoolean());
      case "INT8" -> Byte.valueOf((byte) number);
      case "INT16" -> Short.valueOf((short) number);
      case "UINT16" -> Integer.valueOf((int) number & 0xFFFF);
      case "INT32" -> Integer.valueOf((int) number);
      case "INT64" -> Long.valueOf(number);
      case "FLOAT64" -> Double.valueOf(random.nextDouble());
      case "UUID" -> new Uuid(random.nextLong(), random.nextLong());
      case "STRING" -> "text" + random.nextInt(1000);
      case "BYTES" -> ByteBuffer.allocate(random.nextInt(20));
      case "RECORDS" ->
          MemoryRecords.withRecords(
              Compression.NONE, new SimpleRecord(1L, new byte[random.nextInt(20)]));
      default -> throw new IllegalArgumentException("a field has the unknown type " + type);
    };
  }

  private long number() {
    return switch (random.nextInt(12)) {
      case 0 -> Long.MIN_VALUE;
      case 1 -> Long.MAX_VALUE;
      case 2 -> Integer.MIN_VALUE;
      case 3 -> Integer.MAX_VALUE;
      case 4 -> random.nextLong();
      case 5, 6 -> 0;
      default -> random.nextInt(10) - 3;
    };
  }
}
