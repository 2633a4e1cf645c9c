package dev.thaw.codec;

import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.TypedTopic.header;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.framing.ApicurioIds;
import dev.thaw.codec.registry.RegistryApi;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against a fake of version 3's API. RealSerializersTest has the real version 2. */
class ApicurioFramingTest {
  private static final String API = "/apis/registry/v3";
  private static final String ONE = "0000000000000001";
  private static final String PROTO =
      "package p; message A { optional string a = 1; } message B { optional string b = 1; }";

  @AutoClose private final FakeRegistry registry = new FakeRegistry();

  ApicurioFramingTest() throws IOException {}

  @ParameterizedTest
  @CsvSource({
    "BY_SIZE, content=7, global=7",
    "GLOBAL, global=7, global=7",
    "CONTENT, content=7, content=7"
  })
  void theSettingSaysWhichIdAPrefixHas(ApicurioIds ids, String ofFour, String ofEight) {
    serve("/ids/globalIds/1", record("R", "global:'int'"), "");
    serve("/ids/contentIds/1", record("R", "content:'int'"), "");
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, client(ids));

    topic.add("00 00000001 0e");
    topic.add("00" + ONE + "0e");
    topic.add("0e", header("apicurio.value.globalId", ONE));
    topic.add("0e", header("apicurio.value.contentId", ONE));

    registry.close();
    assertThat(topic.retype(client(ids))).containsExactly(ofFour, ofEight, "global=7", "content=7");
  }

  @Test
  void referencesAreFollowedAtAnyDepth() {
    String reference = "{'groupId':%s,'artifactId':'%s','version':'1','name':'%2$s'}";
    serve("/ids/contentIds/1", record("R", "x:'Mid'"), reference.formatted("null", "Mid"));
    String mid = "/groups/default/artifacts/Mid/versions/1";
    serve(mid, "", reference.formatted("'g'", "End"));
    serve(mid + "/content", record("Mid", "y:'End'"), "");
    serve("/groups/g/artifacts/End/versions/1", "", "");
    serve("/groups/g/artifacts/End/versions/1/content", record("End", "z:'int'"), "");

    assertThat(topic(PayloadFormat.AVRO).add("00 00000001 0e")).isEqualTo("x={y={z=7}}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          030a0142 0a0178 | b=x
          030a0142 0202 0a0178 | b=x
          0202 0a0178 | b=x
          00 0a0178 | a=x
          030a0142 | ''
          030a0143 0a0178 | value: it names no message of the schema
          0a0178 | value: the schema has 2 messages, so set `message`
          """)
  void aProtobufMessageHasANameOrIndexesOrBoth(String body, String row) {
    serve("/ids/contentIds/1", PROTO, "");

    assertThat(topic(PayloadFormat.PROTOBUF).add("00 00000001" + body)).isEqualTo(row);
  }

  @Test
  void aNameIsAlsoReadThroughConfluentsApi() {
    registry.register("PROTOBUF", PROTO);

    assertThat(
            new TypedTopic(PayloadFormat.PROTOBUF, registry.client())
                .add("0000000001 030a0142 0a0178"))
        .isEqualTo("b=x");
  }

  @Test
  void avroBytesHaveTheirLength() {
    serve("/ids/contentIds/1", "'bytes'", "");
    TestTable table = new TestTable();

    table
        .feed(ColumnSettings.ofValue(PayloadFormat.AVRO), client(ApicurioIds.CONTENT))
        .add(TypedTopic.hex("00 00000001 04 abcd"));

    assertThat(table.printedRows()).containsExactly("{kafka_value_decoded=0xabcd}");
  }

  @Test
  void whatCannotBeReadSaysWhy() {
    TypedTopic topic = topic(PayloadFormat.AVRO);

    assertThat(topic.add("0e", header("apicurio.value.globalId", "01")))
        .isEqualTo("value: the header apicurio.value.globalId is no schema id");
    assertThat(topic.add("0e", header("apicurio.value.artifactId", "41")))
        .isEqualTo("value: its headers name an Apicurio artifact, but no id");
    assertThat(
            topic.add(
                "37",
                header("apicurio.value.globalId", ONE),
                header("apicurio.value.encoding", "4a534f4e")))
        .isEqualTo("value: in Avro's JSON encoding, which needs `format: json`");
    assertThat(
            new TypedTopic(PayloadFormat.AVRO, registry.client())
                .add("0e", header("apicurio.value.globalId", ONE)))
        .isEqualTo("value: in Apicurio's framing, which needs the URL of Apicurio's own API");
  }

  @Test
  void recordsAreNotRebuiltForConsumersWhoExpectGlobalIds() {
    PayloadEncoders encoders = new PayloadEncoders(client(ApicurioIds.GLOBAL), true);

    assertThatThrownBy(
            () -> encoders.create(Rebuilding.settings(PayloadFormat.AVRO), "", Rebuilding.POINT))
        .hasMessageContaining("`use-id: global`");
    assertThat(registry.requests).hasValue(0);
  }

  @Test
  void onlyTheRegistrysOwnAnswerMakesARecordBad() {
    registry.handler =
        exchange -> FakeRegistry.reply(exchange, 404, "{\"name\":\"ContentNotFoundException\"}");
    assertThat(topic(PayloadFormat.AVRO).add("00 00000009 0e"))
        .isEqualTo("value: the registry has no schema 9");

    for (int status : new int[] {200, 404, 503}) {
      registry.handler = exchange -> FakeRegistry.reply(exchange, status, "<html>Log in</html>");
      assertThatThrownBy(() -> topic(PayloadFormat.AVRO).add("00 00000009 0e"))
          .isInstanceOf(RegistryUnavailableException.class);
    }
  }

  private void serve(String path, String content, String references) {
    registry.serve(API + path, content.replace('\'', '"'));
    registry.serve(API + path + "/references", "[" + references.replace('\'', '"') + "]");
  }

  private TypedTopic topic(PayloadFormat format) {
    return new TypedTopic(format, client(ApicurioIds.BY_SIZE));
  }

  private SchemaRegistry client(ApicurioIds ids) {
    return TypedTopic.registry(registry.url("http").resolve(API), new RegistryApi.Apicurio(ids));
  }
}
