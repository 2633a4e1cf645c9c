package dev.thaw.codec;

import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.SelectedTopic.headersOf;
import static dev.thaw.codec.TypedTopic.header;
import static dev.thaw.codec.TypedTopic.hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.UnreadHeader;
import dev.thaw.codec.framing.ApicurioIds;
import dev.thaw.codec.registry.RegistryApi;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.DeflaterOutputStream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What becomes of the key, the headers and the schema's id when fields are selected. */
class SelectFramingTest {
  private static final String PAIR = record("Pair", "a:'int'", "b:'int'");
  private static final String PROTO =
      "message A {} message B { optional int32 a = 1; optional int32 b = 2; }";
  private static final String VALUE_ID = "__value_schema_id";
  private static final Header[] HEADERS = {
    header("x", "01"),
    header("__key_schema_id", "00 00000009"),
    header(VALUE_ID, "00 00000008"),
    header(VALUE_ID, "00 00000001"),
    header("y", "02")
  };

  @AutoClose private final FakeRegistry registry = new FakeRegistry();

  SelectFramingTest() throws IOException {}

  @Test
  void keyAndHeadersGoUnlessListedOrNeeded() {
    registry.register("AVRO", PAIR);

    EncodedRecord least = avro("b", "headers.y");
    assertThat(least.topic()).isEqualTo("big");
    assertThat(least.key()).isNull();
    assertThat(least.value()).isEqualTo(ByteBuffer.wrap(hex("04")));
    assertThat(headersOf(least)).containsExactly("y=02", VALUE_ID + "=0000000002");
    assertThat(headersOf(avro("b", "kafka_headers")))
        .containsExactly("x=01", "__key_schema_id=0000000009", "y=02", VALUE_ID + "=0000000002");

    EncodedRecord whole = avro("kafka_key", "kafka_value");
    assertThat(whole.key()).isEqualTo(ByteBuffer.wrap(hex("ff")));
    assertThat(whole.value()).isEqualTo(ByteBuffer.wrap(hex("0204")));
    assertThat(headersOf(whole))
        .containsExactly("__key_schema_id=0000000009", VALUE_ID + "=0000000001");
  }

  @Test
  void onlyATombstoneIsNull() {
    SelectedTopic topic = new SelectedTopic(PayloadFormat.STRING, registry.client(), "kafka_key");

    assertThat(topic.apply(hex("01"), null).orElseThrow().value()).isNull();
    assertThat(topic.value(hex("61"))).isEmpty();
  }

  @Test
  void aHeadersNameKeepsBytesThatAreNotText() {
    ByteBuffer name = ByteBuffer.wrap(hex("ff".repeat(40)));
    SelectedTopic topic =
        new SelectedTopic(PayloadFormat.AVRO, registry.client(), "a", "kafka_headers");
    byte[] value = Bytes.framed(registry.register("AVRO", PAIR), hex("0204"));

    EncodedRecord kept =
        topic.apply(null, value, new RecordHeader(name, ByteBuffer.allocate(0))).orElseThrow();

    assertThat(UnreadHeader.key(kept.headers().get(0))).isEqualTo(name);
  }

  @Test
  void protobufKeepsItsIdAndIndexes() {
    registry.register("PROTOBUF", PROTO);
    SelectedTopic topic = new SelectedTopic(PayloadFormat.PROTOBUF, registry.client(), "b");

    EncodedRecord byPrefix =
        topic.apply(null, hex("00 00000001 0202 0801 1002"), header(VALUE_ID, "ff")).orElseThrow();
    EncodedRecord byHeader =
        topic.apply(null, hex("0801 1002"), header(VALUE_ID, "00 00000001 0202")).orElseThrow();

    assertThat(byPrefix.value()).isEqualTo(ByteBuffer.wrap(hex("00 00000001 0202 1002")));
    assertThat(byPrefix.headers()).isEmpty();
    assertThat(byHeader.value()).isEqualTo(ByteBuffer.wrap(hex("1002")));
    assertThat(headersOf(byHeader)).containsExactly(VALUE_ID + "=00000000010202");
  }

  @Test
  void apicurioGetsAContentIdWhereItsConsumersTakeOne() {
    for (String kind : new String[] {"globalIds", "contentIds"}) {
      registry.serve("/apis/registry/v3/ids/" + kind + "/7", PAIR.replace('\'', '"'));
      registry.serve("/apis/registry/v3/ids/" + kind + "/7/references", "[]");
    }
    byte[] withLongId = hex("00 0000000000000007 0204");

    EncodedRecord byHeader =
        apicurio(ApicurioIds.CONTENT)
            .apply(
                null,
                hex("0204"),
                header("apicurio.value.globalId", "0000000000000007"),
                header("apicurio.value.encoding", "42"))
            .orElseThrow();

    assertThat(headersOf(byHeader))
        .containsExactly("apicurio.value.encoding=42", "apicurio.value.contentId=0000000000000001");
    assertThat(apicurio(ApicurioIds.CONTENT).value(withLongId))
        .isEqualTo(hex("00 0000000000000001 04"));
    assertThatIllegalStateException()
        .isThrownBy(() -> apicurio(ApicurioIds.BY_SIZE).value(withLongId))
        .withMessageContaining("Apicurio's global ids");
  }

  @Test
  @Tag("external")
  void glueWorksForProtobufAndRefusesAvro() throws IOException {
    try (FakeGlue glue = new FakeGlue()) {
      String proto = glue.register("PROTOBUF", PROTO).replace("-", "");
      String avro = glue.register("AVRO", PAIR.replace('\'', '"')).replace("-", "");
      ByteArrayOutputStream compressed = new ByteArrayOutputStream();
      compressed.writeBytes(hex("0305" + proto));
      try (DeflaterOutputStream out = new DeflaterOutputStream(compressed)) {
        out.write(hex("01 0801 1002"));
      }
      SelectedTopic topic = new SelectedTopic(PayloadFormat.PROTOBUF, glue.client(), "b");

      assertThat(topic.value(compressed.toByteArray()))
          .isEqualTo(hex("0300" + proto + "01 1002"))
          .isEqualTo(topic.value(hex("0300" + proto + "01 0801 1002")));
      assertThatIllegalStateException()
          .isThrownBy(
              () ->
                  new SelectedTopic(PayloadFormat.AVRO, glue.client(), "b")
                      .value(hex("0300" + avro + "0204")))
          .withMessageContaining("AWS Glue");
    }
  }

  private EncodedRecord avro(String... select) {
    return new SelectedTopic(PayloadFormat.AVRO, registry.client(), select)
        .apply(hex("ff"), hex("0204"), HEADERS)
        .orElseThrow();
  }

  private SelectedTopic apicurio(ApicurioIds ids) {
    return new SelectedTopic(
        PayloadFormat.AVRO,
        TypedTopic.registry(
            registry.url("http").resolve("/apis/registry/v3"), new RegistryApi.Apicurio(ids)),
        "b");
  }
}
