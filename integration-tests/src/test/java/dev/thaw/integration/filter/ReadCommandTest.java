package dev.thaw.integration.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestRegistry;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** {@code thaw read}, with no Thaw running. */
class ReadCommandTest extends EndToEnd {
  @Test
  void selectorsPickRecordsAcrossColdAndHot() {
    TestTopic topic = Sales.send(Sales.topic(kafka, 2), 0, 20);
    thaw.topic(topic, Sales.ARCHIVED).archive();
    Sales.send(topic, 20, 40);
    String shared = Sales.filter(thaw, topic, "eu", Sales.EU + ", select: [id]");

    assertThat(lines(topic.name())).hasSize(80);
    assertThat(lines(topic.name(), "--key", "secret-key-7", "--partition", "1", "--json"))
        .containsExactly(
            "{\"partition\":1,\"offset\":7,\"timestamp\":7,\"key\":\"secret-key-7\",\"value\":{\"id\":7,\"region\":\"US\",\"card\":\"secret-7\"},\"headers\":[{\"key\":\"trace\",\"value\":\"secret-trace-7\"}]}");
    assertThat(
            lines(
                shared,
                "--from",
                "1970-01-01T00:00:00.010Z",
                "--until",
                "1970-01-01T00:00:00.030Z",
                "--where",
                "kafka_partition = 0"))
        .containsExactly("{\"id\":10}", "{\"id\":20}");
    assertThat(lines(topic.name(), "--key", "x' or 'a' = 'a")).isEmpty();
  }

  @Test
  void avroIsDecodedAndOtherBytesStayOnOneLineWithoutControlCharacters() throws IOException {
    TestTopic avro = kafka.newTopic("avro", 1);
    TestTopic raw = kafka.newTopic("raw", 1);
    byte[] seven = ByteBuffer.allocate(6).put(TestRegistry.prefix(1)).put((byte) 14).array();
    byte[] key = ByteBuffer.allocate(6).put(TestRegistry.prefix(2)).put((byte) 84).array();
    avro.send(
        List.of(
            new ProducerRecord<>(avro.name(), key, seven),
            new ProducerRecord<>(avro.name(), null, new byte[] {-1})));
    raw.send(
        List.of(
            raw.record(0, System.currentTimeMillis(), "two\nlines \033[2J größe".getBytes(UTF_8)),
            raw.record(0, System.currentTimeMillis(), null)));

    try (TestRegistry registry =
        new TestRegistry(
            List.of(
                "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"n\",\"type\":\"long\"}]}",
                "\"long\""))) {
      thaw.with(registry.config()).topic(avro, "source: kafka, key: avro, value: avro");
      assertThat(lines(avro.name())).containsExactly("{\"n\":7}", "{\"base64\":\"/w==\"}");
      assertThat(lines(avro.name(), "--key", "42", "--where", "n = 7"))
          .containsExactly("{\"n\":7}");
      assertThat(lines(raw.name())).containsExactly("two\\nlines \\u001b[2J größe", "null");
    }
  }

  @Test
  void protobufIsSearchedAndShownAsJson() throws IOException {
    TestTopic topic = kafka.newTopic("proto", 1);
    // The first byte names the schema's first message, and the next is the tag of its field.
    topic.send(
        IntStream.of(7, 8)
            .mapToObj(
                n ->
                    topic.record(
                        0,
                        System.currentTimeMillis(),
                        ByteBuffer.allocate(8)
                            .put(TestRegistry.prefix(1))
                            .put(new byte[] {0, 8, (byte) n})
                            .array()))
            .toList());

    try (TestRegistry registry =
        new TestRegistry(List.of("syntax = \"proto3\"; message M { int64 n = 1; }"))) {
      thaw.with(registry.config()).topic(topic, "source: kafka, value: protobuf");
      assertThat(lines(topic.name(), "--where", "n > 7")).containsExactly("{\"n\":8}");
    }
  }

  @Test
  void aMistakeIsNamedAndNothingIsPrinted() {
    TestTopic topic = Sales.send(Sales.topic(kafka, 1), 0, 5);
    TestTopic raw = kafka.newTopic("raw", 1);
    thaw.topic(topic, "source: kafka, value: json");

    assertRefused(
        2,
        "character 1: there is no column regoin. The nearest is region",
        topic.name(),
        "--where",
        "regoin is null");
    assertRefused(
        2, "id is a number, and cannot be compared with 'x'", topic.name(), "--where", "id = 'x'");
    assertRefused(2, "--where, at character 6", topic.name(), "--where", "id = = 1");
    assertRefused(2, "--from must be a date or a time", topic.name(), "--from", "yesterday");
    assertRefused(2, "--partition must be from 0 to 0", topic.name(), "--partition", "1");
    assertRefused(2, "value: json", raw.name(), "--where", "id = 1");
    assertRefused(1, "no-such-topic", "no-such-topic");
  }

  private void assertRefused(int exitCode, String cause, String... arguments) {
    TestThaw.Ran ran = run(arguments);
    assertThat(ran.output()).contains(cause).doesNotContain("secret");
    assertThat(ran.exitCode()).as(ran.output()).isEqualTo(exitCode);
  }

  private List<String> lines(String... arguments) {
    TestThaw.Ran ran = run(arguments);
    assertThat(ran.exitCode()).as(ran.output()).isZero();
    return ran.output().lines().toList();
  }

  private TestThaw.Ran run(String... arguments) {
    return thaw.run(Stream.concat(Stream.of("read"), Stream.of(arguments)).toArray(String[]::new));
  }
}
