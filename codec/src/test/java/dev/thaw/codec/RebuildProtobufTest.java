package dev.thaw.codec;

import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.protobuf;
import static dev.thaw.codec.Rebuilding.EVERY_TYPE;
import static dev.thaw.codec.Rebuilding.POINT;
import static dev.thaw.codec.Rebuilding.SUBJECT;
import static dev.thaw.codec.Rebuilding.decode;
import static dev.thaw.codec.Rebuilding.everyValue;
import static dev.thaw.codec.Rebuilding.list;
import static dev.thaw.codec.Rebuilding.map;
import static dev.thaw.codec.Rebuilding.ordered;
import static dev.thaw.codec.Rebuilding.row;
import static dev.thaw.codec.Rebuilding.settings;
import static dev.thaw.codec.Rebuilding.struct;
import static dev.thaw.codec.Rebuilding.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import dev.thaw.codec.encode.EncoderSettings;
import dev.thaw.codec.encode.PayloadEncoder;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.encode.RebuildException;
import dev.thaw.codec.format.PayloadFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.UUID;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RebuildProtobufTest {
  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final SchemaRegistry client = registry.client();
  private final PayloadEncoders encoders = new PayloadEncoders(client, true);
  @TempDir private Path directory;

  RebuildProtobufTest() throws IOException {}

  @Test
  void typedColumnsGiveBackARecordWithTheSameColumns() {
    int id = registry.publish(SUBJECT, "PROTOBUF", Samples.PROTO);
    Record row = decode(PayloadFormat.PROTOBUF, client, Samples.order(id));
    PayloadEncoder encoder = encoder(row.struct());

    assertThat(decode(PayloadFormat.PROTOBUF, client, encoder.encode(row))).isEqualTo(row);
    assertThat(encoder.notes()).isEmpty();
  }

  @Test
  void seededMessagesComeBackByteForByte() throws Exception {
    int id =
        publish(
            """
            message All {
              bool p = 16; int32 a = 1; int64 b = 2; sint32 c = 3; sint64 d = 4; uint32 e = 5;
              uint64 f = 6; fixed32 g = 7; fixed64 h = 8; sfixed32 i = 9; sfixed64 j = 10;
              float k = 11; double l = 12; string m = 13; bytes n = 14; Color o = 15;
              optional int32 q = 17; repeated sint32 r = 18; repeated string s = 19;
              repeated double t = 20 [packed = false]; All next = 21; repeated All more = 22;
              oneof either { int64 u = 23; string v = 24; }
            }
            enum Color { RED = 0; GREEN = 1; }
            """);
    Descriptor type = descriptor(id);
    TestTable.Feed feed =
        new TestTable().feed(ColumnSettings.ofValue(PayloadFormat.PROTOBUF), client);
    PayloadEncoder encoder = null;
    for (int seed = 0; seed < 200; seed++) {
      byte[] message = random(type, new Random(seed), 2).toByteArray();
      byte[] original = protobuf(id, out -> out.writeRawBytes(message));
      Record row = decode(feed, original);
      encoder = encoder == null ? encoder(row.struct()) : encoder;

      assertThat(encoder.encode(row)).as("seed %d", seed).isEqualTo(original);
    }
  }

  @Test
  void aDerivedSchemaHoldsEveryType() throws Exception {
    assertThat(read(encoder(EVERY_TYPE).encode(everyValue())))
        .isEqualTo(
            """
            flag: true small: -1 big: 1099511627776 ratio: 0.1 score: %s price: "12.50" \
            name: "Zoë \\"😀\\"" blob: "\\001\\002\\003" pair: "\\004\\005" \
            id: "123e4567-e89b-12d3-a456-426614174000" day { year: 2024 month: 2 day: 29 } \
            clock { hours: 13 minutes: 45 } at { seconds: 1709211600 } \
            wall { seconds: -1 nanos: 1000 } fine { seconds: 1709211600 nanos: 1 } \
            point { x: 7 } tags: "a" tags: "b" \
            counts { key: 1 value: 10 } counts { key: 2 value: 20 }\
            """
                .formatted(everyValue().getField("score")));
  }

  @Test
  void aDerivedSchemaWrapsWhatCannotNestAndNumbersByFieldId() throws Exception {
    StructType type =
        StructType.of(
            NestedField.optional(7, "grid", list(list("int"))),
            NestedField.optional(3, "byId", map("uuid", "int")),
            NestedField.optional(9, "zero", Types.IntegerType.get()));
    Record row = row(type, List.of(List.of(1, 2), List.of()), ordered(new UUID(0, 1), 5), 0);

    assertThat(read(encoder(type).encode(row)))
        .isEqualTo(
            """
            byId { key: "00000000-0000-0000-0000-000000000001" value: 5 } \
            grid { value: 1 value: 2 } grid { } zero: 0\
            """);
    assertThat(
            read(encoders.create(settings(PayloadFormat.PROTOBUF), "id", type("long")).encode(4L)))
        .isEqualTo("value: 4");
  }

  @Test
  void columnsAsKafkaConnectWritesThemFit() throws Exception {
    publish(
        """
        import 'google/protobuf/wrappers.proto';
        import 'google/protobuf/duration.proto';
        message R {
          oneof pay { string card = 1; int32 cash = 2; }
          google.protobuf.Int32Value n = 3; google.protobuf.Duration took = 4; uint64 huge = 5;
        }
        """);
    StructType pay = struct("card", "string", "cash", "int");
    StructType wrapper = struct("value", "int");
    StructType took = struct("seconds", "long", "nanos", "int");
    StructType type = struct("pay_0", pay, "n", wrapper, "took", took, "huge", "long");
    Record row = row(type, row(pay, null, 0), row(wrapper, 1), row(took, 2L, 3), -1L);

    assertThat(read(encoder(type).encode(row)))
        .isEqualTo(
            "cash: 0 n { value: 1 } took { seconds: 2 nanos: 3 } huge: 18446744073709551615");
  }

  @Test
  void jsonInAStringColumnFillsAValue() throws Exception {
    publish("import 'google/protobuf/struct.proto'; message R { google.protobuf.Value v = 1; }");
    StructType type = struct("v", "string");

    assertThat(read(encoder(type).encode(row(type, "[null,1.5,{\"a\":false},\"x\"]"))))
        .isEqualTo(
            """
            v { list_value { values { null_value: NULL_VALUE } values { number_value: 1.5 } \
            values { struct_value { fields { key: "a" value { bool_value: false } } } } \
            values { string_value: "x" } } }\
            """);
  }

  @Test
  void aNamedMessageGetsItsIndexesAndMayUseAReference() {
    registry.registerReference(
        "p.proto", "PROTOBUF", "package geo; message P { optional int32 x = 2; }");
    String schema =
        """
        package shop; import 'p.proto';
        message A { message Line {} }
        message B { message Line { optional geo.P at = 1; } }
        """;
    int id = registry.publish(SUBJECT, "PROTOBUF", schema, "p.proto");
    StructType type = struct("at", POINT);
    Record row = row(type, row(POINT, 0));

    assertThat(encoders.create(named("B.Line", true), "", type).encode(row))
        .isEqualTo(framed(id, new byte[] {4, 2, 0, 10, 2, 16, 0}));
    assertThat(encoders.create(named("shop.B.Line", false), "", type).encode(row))
        .containsExactly(10, 2, 16, 0);
    assertThatThrownBy(() -> encoders.create(named("Line", true), "", type))
        .isInstanceOf(RebuildException.class)
        .hasMessageContainingAll("shop.A.Line, shop.B.Line", "rebuild.value.message");
  }

  @Test
  void aValueThatDoesNotFitIsNamedButNotQuoted() {
    assertMisfit("required int32 x = 1;", "int", null);
    assertMisfit("optional uint32 x = 1;", "long", -12345L);
    assertMisfit("optional E x = 1; enum E { A = 0; }", "string", "B12345");
    assertMisfit("repeated int32 x = 1;", list("int"), Arrays.asList(12345, null));
    assertMisfit("oneof o { int32 other = 1; int32 x = 2; }", "int", 12345);
  }

  private void assertMisfit(String fields, Object column, Object value) {
    registry.publish(SUBJECT, "PROTOBUF", "message R {" + fields + "}");
    StructType type = struct("x", column, "other", "int");
    PayloadEncoder encoder = encoder(type);

    assertThatThrownBy(() -> encoder.encode(row(type, value, 1)), fields)
        .isInstanceOf(RebuildException.class)
        .hasMessageContainingAll("column x", "rebuild.value.")
        .hasMessageNotContaining("345");
  }

  private static DynamicMessage random(Descriptor type, Random random, int depth) {
    DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
    for (FieldDescriptor field : type.getFields()) {
      boolean isTooDeep = depth == 0 && field.getJavaType() == FieldDescriptor.JavaType.MESSAGE;
      for (int n = isTooDeep ? 0 : random.nextInt(3); n > 0; n--) {
        long bits = random.nextBoolean() ? random.nextLong() : random.nextInt(3) - 1;
        Object value =
            switch (field.getJavaType()) {
              case BOOLEAN -> bits > 0;
              case INT -> (int) bits;
              case LONG -> bits;
              case FLOAT -> bits / 7f;
              case DOUBLE -> bits / 7d;
              case STRING -> bits == 0 ? "" : "é" + bits;
              case BYTE_STRING -> ByteString.copyFrom(new byte[] {(byte) bits, -1});
              case ENUM -> field.getEnumType().findValueByNumberCreatingIfUnknown((int) (bits & 3));
              case MESSAGE -> random(field.getMessageType(), random, depth - 1);
            };
        if (field.isRepeated()) {
          message.addRepeatedField(field, value);
        } else {
          message.setField(field, value);
        }
      }
    }
    return message.build();
  }

  private static EncoderSettings named(String message, boolean prefix) {
    return new EncoderSettings(
        PayloadFormat.PROTOBUF, SUBJECT, OptionalInt.empty(), Optional.of(message), prefix);
  }

  private int publish(String proto3) {
    return registry.publish(SUBJECT, "PROTOBUF", "syntax = 'proto3';" + proto3);
  }

  private PayloadEncoder encoder(StructType type) {
    return encoders.create(settings(PayloadFormat.PROTOBUF), "", type);
  }

  private Descriptor descriptor(int id) throws Exception {
    return ProtoDescriptors.of(client.find(id, SUBJECT).text(), directory).getMessageTypes().get(0);
  }

  /** As an ordinary deserializer does. */
  private String read(byte[] framed) throws Exception {
    assertThat(new byte[] {framed[0], framed[5]}).containsOnly(0);
    DynamicMessage message =
        DynamicMessage.parseFrom(
            descriptor(ByteBuffer.wrap(framed).getInt(1)),
            Arrays.copyOfRange(framed, 6, framed.length));
    return TextFormat.printer()
        .escapingNonAscii(false)
        .emittingSingleLine(true)
        .printToString(message)
        .strip();
  }
}
