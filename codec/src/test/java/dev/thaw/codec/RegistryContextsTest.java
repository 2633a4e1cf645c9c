package dev.thaw.codec;

import static dev.thaw.codec.Bytes.record;
import static dev.thaw.codec.TypedTopic.hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import dev.thaw.codec.encode.EncoderSettings;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.registry.RegistryApi;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each context counts its ids from 1, so every schema here has that id. */
class RegistryContextsTest {
  private static final String SEVEN = "00 00000001 0e";
  private static final ColumnSettings BOTH =
      new ColumnSettings(
          PayloadSettings.of(PayloadFormat.AVRO),
          PayloadSettings.of(PayloadFormat.AVRO),
          List.of());

  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final Map<String, String> bySubject = new LinkedHashMap<>();

  RegistryContextsTest() throws IOException {
    registry.handler = this::asConfluent;
    publish("other-value", record("R", "plain:'int'"));
  }

  @Test
  void theTopicsOwnSchemaIsFoundInAnyContext() {
    publish(":.eu.prod:events-value", record("R", "own:'int'"));
    SchemaRegistry shared = registry.client();
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, shared);

    assertThat(topic.add(SEVEN)).isEqualTo("own=7");
    assertThat(
            new TypedTopic(TypedTopic.value(PayloadFormat.AVRO, "other-value", null, true), shared)
                .add(SEVEN))
        .isEqualTo("plain=7");
    assertThat(topic.retype()).containsExactly("own=7");
    assertThat(topic.table.load().properties().keySet())
        .anyMatch(name -> name.matches("thaw\\.writer-schema\\.1@eu\\.prod\\.\\p{XDigit}{16}"));
  }

  @Test
  void aSchemaOfAnotherSubjectIsStillFound() {
    assertThat(new TypedTopic(PayloadFormat.AVRO, registry.client()).add(SEVEN))
        .isEqualTo("plain=7");
  }

  @Test
  void aNamedContextIsTheOnlyOneSearched() {
    publish(":.a:events-value", record("R", "a:'int'"));
    publish(":.b:shop.Order", record("R", "b:'int'"));

    assertThat(new TypedTopic(PayloadFormat.AVRO, in("b")).add(SEVEN)).isEqualTo("b=7");
    assertThat(new TypedTopic(PayloadFormat.AVRO, in("")).add(SEVEN)).isEqualTo("plain=7");
    assertThat(new TypedTopic(PayloadFormat.AVRO, in("c")).add(SEVEN))
        .isEqualTo("value: the registry has no schema 1");
    assertThat(
            new TypedTopic(TypedTopic.value(PayloadFormat.AVRO, ":.a:x", null, true), in("b"))
                .add(SEVEN))
        .isEqualTo("a=7");
  }

  @Test
  void referencesAreInTheContextOfTheSchemaThatHasThem() {
    registry.registerReference("Inner", "AVRO", record("Inner", "wrong:'int'"));
    registry.registerReference(":.a:Inner", "AVRO", record("Inner", "right:'int'"));
    String outer = FakeRegistry.answer("AVRO", record("R", "x:'Inner'"), "Inner");
    bySubject.put(":.a:events-value", outer);
    String guid = "/schemas/guids/00000000-0000-0000-0000-00000000000";
    registry.serve(guid + 1, outer);
    registry.serve(guid + "1/ids", "[{\"context\":\".a\",\"id\":1}]");
    registry.serve(guid + 2, outer);
    registry.serve(guid + "2/ids", "[{\"context\":\".\",\"id\":2},{\"context\":\".a\",\"id\":1}]");
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, registry.client());

    assertThat(List.of(SEVEN, "01" + "0".repeat(31) + "1 0e", "01" + "0".repeat(31) + "2 0e"))
        .allSatisfy(value -> assertThat(topic.add(value)).isEqualTo("x={right=7}"));
  }

  @Test
  void keysAndValuesMayHaveOneIdInTwoContexts() {
    publish(":.a:events-value", record("R", "own:'int'"));
    TypedTopic topic = new TypedTopic(BOTH, registry.client());
    topic.add(hex(SEVEN), null);

    topic.restart(TestTable.NO_REGISTRY);
    assertThatThrownBy(() -> topic.add(SEVEN))
        .as("the key's schema is no answer")
        .isInstanceOf(RegistryUnavailableException.class);
    topic.restart(registry.client());
    topic.add(hex(SEVEN), hex(SEVEN));

    assertThat(topic.retype())
        .containsExactly("kafka_key_decoded={plain=7}", "kafka_key_decoded={plain=7}, own=7");
  }

  @Test
  void aSchemaThatKeysAndValuesShareIsKeptOnceForBoth() {
    TypedTopic topic = new TypedTopic(BOTH, registry.client());
    topic.add(hex(SEVEN), null);
    topic.add(SEVEN);

    assertThat(topic.table.load().properties().keySet())
        .filteredOn(name -> name.startsWith("thaw.writer-schema."))
        .hasSize(1);
    assertThat(topic.retype()).containsExactly("kafka_key_decoded={plain=7}", "plain=7");
  }

  @Test
  void aKeptSchemaDoesNotStandInForThatOfAnotherContext() {
    publish(":.a:events-value", record("R", "a:'int'"));
    publish(":.b:events-value", record("R", "b:'int'"));
    TypedTopic topic = new TypedTopic(PayloadFormat.AVRO, in("a"));
    topic.add(SEVEN);

    registry.handler = exchange -> FakeRegistry.reply(exchange, 503, "down");
    topic.restart(in("a"));
    topic.add(SEVEN);
    topic.restart(in("b"));
    assertThatThrownBy(() -> topic.add(SEVEN)).isInstanceOf(RegistryUnavailableException.class);
    registry.handler = this::asConfluent;
    topic.restart(in("b"));
    topic.add(SEVEN);

    assertThat(topic.retype()).containsExactly("a=7", "a=7", "b=7");
  }

  @Test
  void aPropertyThatNamesNoSideIsForKeysAndValues() {
    TypedTopic topic = new TypedTopic(BOTH, TestTable.NO_REGISTRY);
    topic
        .table
        .load()
        .updateProperties()
        .set(
            "thaw.writer-schema.1.0123456789abcdef",
            """
            {"since":"2024-01-15T00:00:00Z","format":"avro","schema":"\\"int\\"","references":[]}\
            """)
        .commit();
    topic.restart(TestTable.NO_REGISTRY);

    assertThat(topic.add(hex(SEVEN), hex(SEVEN)))
        .isEqualTo("kafka_key_decoded=7, kafka_value_decoded=7");
  }

  @Test
  void rebuildingFollowsTheContext() {
    publish(":.a:events-value", record("R", "x:'string'"));

    assertThat(rebuild(registry.client(), OptionalInt.of(1))).isEqualTo(hex("00 00000001 02 37"));
    assertThat(rebuild(in("a"), OptionalInt.empty())).isEqualTo(hex("00 00000001 02 37"));
    assertThat(new PayloadEncoders(in(""), false).formatOf("events-value")).isEmpty();
    rebuild(in("b"), OptionalInt.empty());
    assertThat(registry.versions(":.b:events-value")).hasSize(1);
  }

  @Test
  void aDerivedSchemaJoinsItsSubjectWhereverThatIs() {
    publish(":.a:events-value", "{'type':'record','name':'R','thaw.rebuilt':true,'fields':[]}");

    rebuild(registry.client(), OptionalInt.empty());

    assertThat(registry.versions(":.a:events-value")).hasSize(1);
    assertThat(registry.versions("events-value")).isEmpty();
  }

  private static byte[] rebuild(SchemaRegistry client, OptionalInt id) {
    return new PayloadEncoders(client, true)
        .create(
            new EncoderSettings(PayloadFormat.AVRO, "events-value", id, Optional.empty(), true),
            "",
            Rebuilding.POINT)
        .encode(Rebuilding.row(Rebuilding.POINT, 7));
  }

  private SchemaRegistry in(String context) {
    return TypedTopic.registry(
        registry.url("http"), new RegistryApi.Confluent(Optional.of(context)));
  }

  private void publish(String subject, String schema) {
    bySubject.put(subject, FakeRegistry.answer("AVRO", schema));
  }

  /** A subject without a context is sought in each, and a context alone has all its subjects. */
  private void asConfluent(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String asked;
    if (path.equals("/schemas/ids/1")) {
      asked =
          Objects.requireNonNullElse(exchange.getRequestURI().getQuery(), "")
              .replace("subject=", "");
    } else if (path.endsWith("/versions/latest")) {
      asked = path.replaceAll("^/subjects/|/versions/latest$", "");
    } else {
      registry.lookUp(exchange);
      return;
    }
    Optional<String> found =
        bySubject.keySet().stream()
            .filter(
                subject ->
                    asked.isEmpty()
                        || subject.equals(asked)
                        || subject.endsWith(":" + asked)
                        || (asked.endsWith(":") && subject.startsWith(asked)))
            .findFirst();
    FakeRegistry.reply(
        exchange,
        found.isPresent() ? 200 : 404,
        found
            .map(it -> "{\"id\":1,\"subject\":\"" + it + "\"," + bySubject.get(it).substring(1))
            .orElse("{\"error_code\":40403}"));
  }
}
