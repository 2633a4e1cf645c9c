package dev.thaw.codec;

import static dev.thaw.codec.Bytes.json;
import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.TypedTopic.hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.decode.avro.AvroReader;
import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.decode.json.JsonSchemaReader;
import dev.thaw.codec.decode.protobuf.ProtobufReader;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadReader;
import dev.thaw.codec.format.SchemaId;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.LogicalValue;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A few bytes can stand for far more text, which must not take the heap. */
class GeneratedTextTest {
  private static final String BITS = "'io.debezium.data.Bits'";
  private static final String LENGTH = "{'length':'65536'}";
  private static final String LONG_NAME = "n".repeat(40_000);

  @Test
  void inAnEnvelope() {
    String bits = "{'type':'bytes','name':%s,'parameters':%s}".formatted(BITS, LENGTH);

    assertTooMuch(frame -> new JsonReader().read(frame.body()), envelope(bits, "''", 20_000));
  }

  @Test
  void inKeysThatAreMaps() {
    String schema = "{'type':'string'}";
    String value = "'a'";
    for (int depth = 0; depth < 22; depth++) {
      schema = "{'type':'map','keys':%s,'values':{'type':'int32'}}".formatted(schema);
      value = "[[%s,1]]".formatted(value);
    }

    DecodedValue decoded = new JsonReader().read(ByteBuffer.wrap(envelope(schema, value, 2)));

    assertThat((List<?>) ((LogicalValue) decoded.value()).meaning())
        .extracting(Object::getClass)
        .allMatch(InvalidValue.class::equals);
  }

  @Test
  void inJsonSchema() {
    String schema =
        "{'type':'array','items':{'type':'string','connect.type':'bytes','title':%s,'connect.parameters':%s}}";

    assertTooMuch(
        new JsonSchemaReader(writer(PayloadFormat.JSON_SCHEMA, schema.formatted(BITS, LENGTH))),
        json(array("''", 1000)));
  }

  @Test
  void inAvro() {
    assertTooMuchAvro(
        "{'type':'bytes','connect.name':%s,'connect.parameters':%s}".formatted(BITS, LENGTH), "00");
    assertTooMuchAvro("{'type':'enum','name':'E','symbols':['%s']}".formatted(LONG_NAME), "00");
    assertTooMuchAvro(record("R", LONG_NAME + ":'null'"), "");
    assertTooMuchAvro("['int',%s]".formatted(record(LONG_NAME)), "02");
    assertTooMuchAvro(Bytes.decimal(1000, 1000), "0201");
    assertTooMuchAvro(Bytes.logical("bytes", "big-decimal"), "08 0201 d00f");
  }

  @Test
  void inProtobuf() {
    assertTooMuchProtobuf("E", "enum E { %s = 0; }".formatted(LONG_NAME), "0800");
    assertTooMuchProtobuf("N", "message N { int32 %s = 1; }".formatted(LONG_NAME), "0a00");
    assertTooMuchProtobuf(
        "N", "message N { E e = 1; } enum E { %s = 0; }".formatted(LONG_NAME), "0a00");
    assertTooMuchProtobuf(
        "confluent.type.Decimal", "import 'confluent/type/decimal.proto';", "0a03 18e807");
    assertTooMuchProtobuf(
        "VariableScaleDecimal",
        "message VariableScaleDecimal { int32 scale = 1; bytes value = 2; }",
        "0a06 08e807 120101");
  }

  /** In an array of 40,000. */
  private static void assertTooMuchAvro(String items, String each) {
    assertTooMuch(
        new AvroReader(writer(PayloadFormat.AVRO, "{'type':'array','items':%s}".formatted(items))),
        hex("80f104" + each.repeat(40_000) + "00"));
  }

  private static void assertTooMuchProtobuf(String type, String declaration, String each) {
    String schema = "syntax = 'proto3'; message M { repeated %s all = 1; } %s";
    assertTooMuch(
        new ProtobufReader(writer(PayloadFormat.PROTOBUF, schema.formatted(type, declaration))),
        hex("00" + each.repeat(40_000)));
  }

  private static void assertTooMuch(PayloadReader reader, byte[] bytes) {
    FramedBody frame =
        new FramedBody(
            SchemaId.Kind.NUMBER.of(1), FramedBody.Style.CONFLUENT_PREFIX, ByteBuffer.wrap(bytes));
    assertThatThrownBy(() -> reader.read(frame))
        .isInstanceOf(BadRecordException.class)
        .hasMessageContaining("characters of text");
  }

  private static WriterSchema writer(PayloadFormat format, String text) {
    return new WriterSchema(format, text.replace('\'', '"'), Map.of());
  }

  private static byte[] envelope(String items, String each, int count) {
    return json(
        "{'schema':{'type':'array','items':%s},'payload':%s}".formatted(items, array(each, count)));
  }

  private static String array(String each, int count) {
    return Collections.nCopies(count, each).toString();
  }
}
