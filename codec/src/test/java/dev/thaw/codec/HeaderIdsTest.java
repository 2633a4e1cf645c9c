package dev.thaw.codec;

import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.TypedTopic.header;
import static dev.thaw.codec.TypedTopic.hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Confluent's ids and GUIDs, in a header or in a prefix. */
class HeaderIdsTest {
  private static final String VALUE = "__value_schema_id";
  private static final String GUID = "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0";
  private static final String BY_GUID = "01" + GUID.replace("-", "");
  private static final String COUNT = record("R", "n:'int'");

  @AutoClose private final FakeRegistry registry = new FakeRegistry();

  HeaderIdsTest() throws IOException {}

  @Test
  void bareAvroHasItsGuidOrIdInAHeader() {
    registry.serve("/schemas/guids/" + GUID, FakeRegistry.answer("AVRO", COUNT));
    registry.register("AVRO", record("R", "m:'int'"));
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, registry.client());

    assertThat(topic.add("0e", header(VALUE, BY_GUID))).isEqualTo("n=7");
    assertThat(topic.add("00", header(VALUE, BY_GUID), header(VALUE, "00 00000001")))
        .as("the last header counts")
        .isEqualTo("m=0");
    assertThat(topic.add(BY_GUID + "10")).isEqualTo("n=8");
    assertThat(topic.retype()).containsExactly("n=7", "m=0", "n=8");
  }

  @Test
  void aKeyHasAHeaderOfItsOwn() {
    registry.register("AVRO", "'int'");
    registry.register("JSON", "{'type':'object','properties':{'a':{'type':'integer'}}}");
    TypedTopic topic =
        new TypedTopic(
            new ColumnSettings(
                PayloadSettings.of(PayloadFormat.AVRO),
                PayloadSettings.of(PayloadFormat.JSON_SCHEMA),
                List.of()),
            registry.client());

    assertThat(
            topic.add(
                hex("06"),
                Bytes.json("{'a':1}"),
                header(VALUE, "00 00000002"),
                header("__key_schema_id", "00 00000001")))
        .contains("kafka_key_decoded=3", "a=1");
  }

  @Test
  void protobufHasItsMessageIndexesInTheHeader() {
    String schema =
        "message A { optional int32 a = 1; } message B { message C { optional int32 c = 1; } }";
    registry.serve("/schemas/guids/" + GUID, FakeRegistry.answer("PROTOBUF", schema));
    TypedTopic topic = new TypedTopic(PayloadFormat.PROTOBUF, registry.client());

    assertThat(topic.add("0801", header(VALUE, BY_GUID + "00"))).isEqualTo("a=1");
    assertThat(topic.add("0802", header(VALUE, BY_GUID + "04 02 00"))).isEqualTo("c=2");
    assertThat(topic.add(BY_GUID + "04 02 00 0803")).isEqualTo("c=3");
    assertThat(topic.add("0804", header(VALUE, BY_GUID + "02 04")))
        .isEqualTo("value: the message indexes name no message of the schema");
    assertThat(topic.add("0805", header(VALUE, BY_GUID)))
        .isEqualTo("value: the schema has 2 messages, so set `message`");
  }

  @Test
  void aHeaderThatWasCopiedFromAnotherRecordYieldsToThePrefix() {
    registry.register("AVRO", COUNT);
    registry.register("AVRO", record("R", "m:'int'"));
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, registry.client());

    assertThat(List.of("00 00000002", BY_GUID, "ff"))
        .allSatisfy(
            stale ->
                assertThat(topic.add("00 00000001 0e", header(VALUE, stale))).isEqualTo("n=7"));
    assertThat(topic.add("0e", header(VALUE, "01 0f1e")))
        .isEqualTo("value: the header __value_schema_id is no schema id");
  }

  @Test
  void aRecordThatItsHeaderAndItsPrefixBothReadIsAnError() {
    registry.register(
        "AVRO", record("R", "a:'int'", "b:'int'", "c:'int'", "d:'int'", "e:'int'", "n:'int'"));
    registry.register("AVRO", COUNT);
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, registry.client());
    Header six = header(VALUE, "00 00000001");

    assertThat(topic.add("00 00000002 54", six))
        .isEqualTo("value: both schema 1 of its header and schema 2 of its prefix can read it");
    assertThat(topic.add("00 00000004 54", six)).isEqualTo("a=0, b=0, c=0, d=0, e=2, n=42");
    int asked = registry.requests.get();
    assertThat(topic.add("00 02020202 54", six)).isEqualTo("a=0, b=1, c=1, d=1, e=1, n=42");
    assertThat(registry.requests).hasValue(asked);
  }

  @Test
  void aRegistryThatAllowsOnlyIdsHoldsNoStrayRecordUp() {
    registry.register("PROTOBUF", "message A { optional int32 a = 1; }");
    String refused = "value: the registry allows ids, but answered 403 for schema ";
    allowOnly("/schemas/ids/.*", 403);
    TypedTopic topic = new TypedTopic(PayloadFormat.PROTOBUF, registry.client());

    assertThat(topic.add(null, Bytes.json("hi"))).isEqualTo(refused + "latest-value");
    assertThat(topic.add(BY_GUID + "00")).isEqualTo(refused + "guid-" + GUID);

    allowOnly("/schemas/ids/1", 403);
    topic.restart(registry.client());
    assertThat(topic.add("00 00000001 00 0801", header(VALUE, BY_GUID))).isEqualTo("a=1");

    allowOnly("", 403);
    assertThatThrownBy(() -> topic.add(null, Bytes.json("hi")))
        .isInstanceOf(RegistryUnavailableException.class);
  }

  @Test
  void junkGuidsCostOneRequestEachAndSpoilNoGoodOne() {
    registry.serve("/schemas/guids/" + GUID, FakeRegistry.answer("AVRO", COUNT));
    allowOnly("/schemas/ids/.*", 404);
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, registry.client());

    for (int i = 0; i < 20; i++) {
      assertThat(topic.add("01%032x".formatted(i))).contains("the registry has no schema");
    }
    assertThat(registry.requests).hasValue(22);

    registry.handler = registry::lookUp;
    assertThat(topic.add(BY_GUID + "0e")).isEqualTo("n=7");
    allowOnly("", 404);
    assertThatThrownBy(() -> topic.add("01%032x".formatted(20)))
        .isInstanceOf(RegistryUnavailableException.class);
  }

  @Test
  void aRegistryWithoutGuidsMakesAnErrorButAnAbsentOneHoldsTheTopicUp() {
    registry.handler =
        exchange -> {
          if (exchange.getRequestURI().getPath().contains("/guids/")) {
            FakeRegistry.reply(exchange, 404, "{\"error_code\":404}");
          } else {
            registry.lookUp(exchange);
          }
        };
    assertThat(new TypedTopic(PayloadFormat.AVRO, registry.client()).add(BY_GUID + "0e"))
        .isEqualTo("value: the registry has no schema guid-" + GUID);

    registry.handler = exchange -> FakeRegistry.reply(exchange, 404, "no route");
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, registry.client());
    assertThatThrownBy(() -> topic.add("0e", header(VALUE, BY_GUID)))
        .isInstanceOf(RegistryUnavailableException.class);
  }

  private void allowOnly(String paths, int otherwise) {
    registry.handler =
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          if (path.matches(paths)) {
            registry.lookUp(exchange);
          } else {
            FakeRegistry.reply(exchange, otherwise, "not for " + path);
          }
        };
  }
}
