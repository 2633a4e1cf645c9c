package dev.thaw.codec;

import static dev.thaw.codec.Bytes.json;
import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.TypedTopic.header;
import static dev.thaw.codec.TypedTopic.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.format.SchemaHints;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Records that name no schema. */
class UnprefixedRecordsTest {
  private static final String SUBJECT = "events-value";
  private static final String PHONE = "0a 05 70686f6e65";
  private static final String ITEM = "syntax = 'proto3'; message Item { string name = 1; %s }";
  private static final String TWO =
      "syntax = 'proto3'; package p; message A { string a = 1; } message B { string b = 1; }";
  private static final String UNFRAMED = "value: not in the schema registry's wire format";

  @AutoClose private final FakeRegistry registry = new FakeRegistry();

  UnprefixedRecordsTest() throws IOException {}

  @Test
  void protobufIsReadWithTheSubjectsLatestSchema() {
    AtomicLong nanos = new AtomicLong();
    registry.publish(SUBJECT, "PROTOBUF", ITEM.formatted(""));
    TypedTopic topic =
        new TypedTopic(
            PayloadFormat.PROTOBUF,
            new SchemaRegistry(
                Optional.of(RegistrySettings.at(registry.url("http"))),
                Duration.ofSeconds(30),
                nanos::get));

    assertThat(topic.add(PHONE)).isEqualTo("name=phone");
    assertThat(topic.add("00 00000001 00" + PHONE)).isEqualTo("name=phone");
    registry.publish(SUBJECT, "PROTOBUF", ITEM.formatted("int32 count = 2;"));
    nanos.addAndGet(Duration.ofSeconds(3).toNanos());
    assertThat(topic.add(PHONE + "1003")).isEqualTo("name=phone, count=3");
    assertThat(topic.retype()).containsExactly("name=phone", "name=phone", "name=phone, count=3");
  }

  @Test
  void whatOnlyHappensToParseIsNoRowOfZeros() {
    registry.publish(SUBJECT, "PROTOBUF", ITEM.formatted(""));
    TypedTopic topic = new TypedTopic(PayloadFormat.PROTOBUF, registry.client());

    assertThat(topic.add(null, json("{'name':1}"))).isEqualTo(UNFRAMED);
    assertThat(topic.add("")).isEqualTo(UNFRAMED);
    assertThat(registry.requests).hasValue(0);
    assertThat(topic.add(null, json("hi"))).isEqualTo("value: it has no field of the message Item");
    assertThat(
            new TypedTopic(value(PayloadFormat.PROTOBUF, null, null, false), registry.client())
                .add(""))
        .isEqualTo("name=");
  }

  @Test
  void oneOfSeveralMessagesMustBeNamed() {
    registry.publish("shop", "PROTOBUF", TWO);
    TypedTopic named =
        new TypedTopic(value(PayloadFormat.PROTOBUF, "shop", "B", true), registry.client());

    assertThat(named.add(PHONE)).isEqualTo("b=phone");
    assertThat(named.add("00 00000001 00" + PHONE)).isEqualTo("a=phone");
    assertThat(named.retype()).containsExactly("b=phone", "a=phone");
    assertThat(phone("shop", null)).isEqualTo("value: the schema has 2 messages, so set `message`");
    assertThat(phone("shop", "C")).isEqualTo("value: the schema has no single message C");
    assertThat(phone(null, null))
        .isEqualTo("value: it has no schema id, and the registry has no subject events-value");
  }

  @Test
  void messagesThatAnotherUsesAreNoCandidates() {
    String helpers = "message Address { string city = 1; } message Tag { string text = 1; }";
    String uses = "Item parent = 2; map<string, Tag> tags = 3; message Stop { Address at = 1; }";
    registry.publish("one", "PROTOBUF", ITEM.formatted(uses) + helpers);
    registry.publish("two", "PROTOBUF", ITEM.formatted("Tag tag = 2;") + helpers);

    assertThat(phone("one", null)).isEqualTo("name=phone, tags={}");
    assertThat(phone("two", null)).isEqualTo("value: the schema has 3 messages, so set `message`");
  }

  @Test
  void anOutageHoldsTheTopicUpUnlessTheSchemaIsKept() {
    registry.publish(SUBJECT, "PROTOBUF", ITEM.formatted(""));
    TypedTopic topic = new TypedTopic(PayloadFormat.PROTOBUF, registry.client());
    topic.add(PHONE);
    registry.handler = exchange -> FakeRegistry.reply(exchange, 503, "down");
    topic.restart(registry.client());

    assertThat(topic.add(PHONE)).isEqualTo("name=phone");
    assertThatThrownBy(() -> phone(null, null)).isInstanceOf(RegistryUnavailableException.class);
  }

  @Test
  void oldRowsKeepTheMessageThatTheConfigNamedThen() {
    TestTable table = new TestTable();
    Instant january = Instant.parse("2024-01-15T00:00:00Z");
    table.feed(file("p.A")).retype(TypedTopic.hex(PHONE), january);
    TestTable.Feed feed = table.feed(file("p.B"));

    feed.add(TypedTopic.hex(PHONE));
    feed.retype(TypedTopic.hex(PHONE), january);

    assertThat(table.printedRows()).containsExactly("{a=phone}", "{b=phone}", "{a=phone}");
  }

  @Test
  void jsonTakesTheSubjectsSchemaOnlyWhenToldAndAvroNever() {
    registry.publish(SUBJECT, "JSON", "{'properties':{'day':{'type':'string','format':'date'}}}");
    int id = registry.publish("counts", "AVRO", record("R", "n:'int'"));
    byte[] day = json("{'day':'2024-02-29'}");
    TypedTopic avro =
        new TypedTopic(value(PayloadFormat.AVRO, "counts", null, false), registry.client());
    TypedTopic told =
        new TypedTopic(value(PayloadFormat.JSON_SCHEMA, null, null, false), registry.client());

    assertThat(told.add(null, day)).isEqualTo("day=2024-02-29");
    assertThat(told.retype()).containsExactly("day=2024-02-29");
    assertThat(new TypedTopic(PayloadFormat.JSON_SCHEMA, registry.client()).add(null, day))
        .isEqualTo(UNFRAMED);
    assertThat(avro.add("0e")).isEqualTo("value: no header has its schema id");
    assertThat(avro.add("0e", header("__value_schema_id", "00%08x".formatted(id))))
        .isEqualTo("n=7");
  }

  private String phone(String subject, String message) {
    return new TypedTopic(value(PayloadFormat.PROTOBUF, subject, message, true), registry.client())
        .add(PHONE);
  }

  private static ColumnSettings file(String message) {
    return new ColumnSettings(
        PayloadSettings.of(PayloadFormat.BYTES),
        new PayloadSettings(
            PayloadFormat.PROTOBUF,
            Optional.of(TWO),
            Optional.empty(),
            new SchemaHints(Map.of(), Optional.empty(), Optional.of(message), true)),
        List.of());
  }
}
