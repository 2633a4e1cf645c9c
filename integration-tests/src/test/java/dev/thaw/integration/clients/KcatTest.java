package dev.thaw.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.security.SaslTest;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** kcat, and with it librdkafka. Where these tests run, a missing kcat is a failure. */
@Tag("external")
class KcatTest extends EndToEnd {
  /** Key and value come with their lengths, which tell null from empty. */
  private static final String[] EVERYTHING = {
    "-C", "-o", "beginning", "-e", "-q", "-f", "%p %o %T %K:%k %S:%s [%h]\\n"
  };

  @ParameterizedTest
  @ValueSource(strings = {"CreateTime", "LogAppendTime"})
  void readsThroughThawWhatItReadFromTheBroker(String timestampType) throws Exception {
    TestTopic topic =
        AwkwardTopics.mixed(kafka, 5, 3, Map.of("message.timestamp.type", timestampType));
    List<List<String>> before = everything(kafka.bootstrap(), topic);
    assertThat(before.get(0).get(0)).hasSizeGreaterThan(2 << 20);

    // Not isEqualTo, which would print megabytes.
    assertThat(everything(thaw.bootstrap(), served(topic)).equals(before))
        .as("the same output")
        .isTrue();
  }

  @Test
  void readsACompactedTopic() throws Exception {
    TestTopic topic = AwkwardTopics.compacted(kafka);
    String before = kcat(kafka.bootstrap(), topic, EVERYTHING);
    assertThat(kcat(thaw.bootstrap(), served(topic), EVERYTHING)).isEqualTo(before).isNotEmpty();
  }

  @Test
  void endsByItselfWhenAllIsCold() throws Exception {
    TestTopic topic = served(kafka.newTopic("kcat", 1).append(10));
    assertThat(offsets(topic, "-o", "beginning")).isEqualTo(range(0, 10));
    assertThat(offsets(topic, "-o", "-3")).isEqualTo(range(7, 10));
  }

  @Test
  void endsByItselfWhenKafkaIsEmptyAndTheTopicEndsInAnAbortedTransaction() throws Exception {
    TestTopic topic = kafka.newTopic("kcat", 1).append(3).transaction(false, "x", "x");
    TestTopic onlyAborted = kafka.newTopic("kcat", 1).transaction(false, "x");
    thaw.topic(onlyAborted, TestThaw.TRIM);
    served(topic);

    assertThat(offsets(topic, "-o", "beginning")).isEqualTo(range(0, 3));
    assertThat(offsets(topic, "-o", "4")).isEmpty();
    assertThat(offsets(onlyAborted, "-o", "beginning")).isEmpty();
    topic.append(1);
    assertThat(offsets(topic, "-o", "4")).containsExactly(6L);
  }

  @Test
  void seeksByTime() throws Exception {
    TestTopic topic = served(kafka.newTopic("kcat", 1).appendAt(1000, 3000, 2000)).appendAt(4000);

    assertThat(offsets(topic, "-o", "s@1500")).containsExactly(1L, 2L, 3L);
    assertThat(offsets(topic, "-o", "s@2000")).containsExactly(1L, 2L, 3L);
    assertThat(offsets(topic, "-o", "s@3500")).containsExactly(3L);
    assertThat(offsets(topic, "-o", "s@5000")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"broker-start", "archive-end"})
  void crossesFromColdToHotWhileTheArchiverTrimsUnderIt(String watermark) throws Exception {
    TestTopic topic = kafka.newTopic("kcat", 1).append(500);
    thaw.topic(topic, "watermark: %s, %s".formatted(watermark, TestThaw.TRIM))
        .with(NEVER_REFRESH)
        .archive()
        .start();

    // It fetches one batch at a time, and rests a second between them, so that it is overtaken.
    try (ChildProcess kcat =
        start(
            thaw.bootstrap(),
            topic,
            "-C",
            "-o",
            "beginning",
            "-c",
            "2000",
            "-q",
            "-f",
            "%o\\n",
            "-X",
            "queued.min.messages=1",
            "-X",
            "fetch.message.max.bytes=1")) {
      for (int round = 0; round < 3; round++) {
        topic.append(500);
        thaw.archive();
      }
      assertThat(numbers(finish(kcat))).isEqualTo(range(0, 2000));
    }
  }

  @Test
  void aGroupResumesAtItsColdOffset() throws Exception {
    TestTopic topic = served(kafka.newTopic("kcat", 1).append(100)).append(5);
    List<String> group =
        List.of("kcat", "-b", thaw.bootstrap(), "-q", "-f", "%o\\n", "-G", topic.name());
    try (ChildProcess first =
        new ChildProcess(
            concat(group, "-X", "auto.offset.reset=earliest", "-c", "40", topic.name()))) {
      assertThat(numbers(finish(first))).isEqualTo(range(0, 40));
    }
    thaw.close();
    thaw.start();
    try (ChildProcess second =
        new ChildProcess(concat(group, "-X", "auto.offset.reset=latest", "-e", topic.name()))) {
      assertThat(numbers(finish(second))).isEqualTo(range(40, 105));
    }
  }

  @Test
  void waitsOutAnUnreadableWarehouse() throws Throwable {
    TestTopic topic = kafka.newTopic("kcat", 1).append(10);
    thaw.topic(topic, TestThaw.TRIM).archive();
    thaw.faults.fail("");
    thaw.start();

    waitsUntilHealed(topic, thaw.faults::heal);
  }

  @Test
  void waitsOutAnUnreadableCatalogAndReadsWhatIsHotMeanwhile() throws Throwable {
    TestTopic topic = kafka.newTopic("kcat", 1).append(8);
    thaw.topic(topic, TestThaw.TRIM).archive();
    Path catalog = thaw.folder.resolve("catalog");
    Path away = Files.move(catalog, thaw.folder.resolve("away"));
    thaw.start();

    assertThat(offsets(topic.append(2), "-o", "8")).containsExactly(8L, 9L);
    waitsUntilHealed(topic, () -> Files.move(away, catalog));
  }

  @Test
  void getsHistoryOverSaslOnlyWithRead() throws Exception {
    thaw.kafka(kafka.saslBootstrap(), KafkaCluster.login("thaw"));
    TestTopic topic = served(kafka.newTopic("kcat", 1).append(3));
    SaslTest.allow(topic, "mallory", AclOperation.DESCRIBE);

    assertThat(offsets(topic, login("thaw"))).hasSize(3);
    try (ChildProcess mallory =
        start(
            thaw.bootstrap(),
            topic,
            concat(List.of(login("mallory")), "-C", "-e").toArray(String[]::new))) {
      assertThat(mallory.exitCode()).isNotZero();
      assertThat(mallory.stderr()).containsIgnoringCase("authorization failed");
      assertThat(mallory.stdout()).isEmpty();
    }
  }

  @Test
  void producesCompressedBatches() throws Exception {
    thaw.start();
    TestTopic topic = kafka.newTopic("kcat", 1);
    Path lines =
        Files.writeString(
            thaw.folder.resolve("lines"), "a line that compresses well\n".repeat(100));
    kcat(thaw.bootstrap(), topic, "-P", "-z", "zstd", "-l", lines.toString());

    try (KafkaSocket wire = thaw.wire()) {
      MemoryRecords records =
          (MemoryRecords) Requests.callOne(wire, Requests.fetch(topic, 0)).records();
      assertThat(records.batches())
          .anyMatch(batch -> batch.compressionType() == CompressionType.ZSTD);
      assertThat(records.records()).hasSize(100);
    }
  }

  private void waitsUntilHealed(TestTopic topic, Executable heal) throws Throwable {
    try (ChildProcess fromStart =
            start(thaw.bootstrap(), topic, "-C", "-o", "beginning", "-e", "-q", "-f", "%o\\n");
        ChildProcess fromOffset =
            start(thaw.bootstrap(), topic, "-C", "-o", "4", "-e", "-q", "-f", "%o\\n")) {
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> thaw.metric("thaw_cold_errors_total", topic) >= 12);
      heal.execute();
      assertThat(numbers(finish(fromOffset))).isEqualTo(range(4, 10));
      assertThat(numbers(finish(fromStart))).isEqualTo(range(0, 10));
    }
  }

  private static String[] login(String user) {
    return "-o beginning -X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN -X sasl.username=%s -X sasl.password=%s-secret"
        .formatted(user, user)
        .split(" ", -1);
  }

  /** For each partition, kcat's plain output and its JSON, which also has the timestamp type. */
  private static List<List<String>> everything(String bootstrap, TestTopic topic) throws Exception {
    List<List<String>> output = new ArrayList<>();
    for (int partition = 0; partition < topic.partitionCount(); partition++) {
      String only = "-p" + partition;
      output.add(
          List.of(
              kcat(bootstrap, topic, concat(List.of(EVERYTHING), only).toArray(String[]::new)),
              kcat(bootstrap, topic, "-C", "-o", "beginning", "-e", "-q", "-J", only)));
    }
    return output;
  }

  private List<Long> offsets(TestTopic topic, String... options) throws Exception {
    return numbers(
        kcat(
            thaw.bootstrap(),
            topic,
            concat(List.of(options), "-C", "-e", "-q", "-f", "%o\\n").toArray(String[]::new)));
  }

  private static String kcat(String bootstrap, TestTopic topic, String... options)
      throws Exception {
    try (ChildProcess kcat = start(bootstrap, topic, options)) {
      return finish(kcat);
    }
  }

  private static ChildProcess start(String bootstrap, TestTopic topic, String... options)
      throws IOException {
    return new ChildProcess(concat(List.of("kcat", "-b", bootstrap, "-t", topic.name()), options));
  }

  private static String finish(ChildProcess kcat) throws InterruptedException {
    assertThat(kcat.exitCode()).as(kcat.stderr()).isZero();
    return kcat.stdout();
  }

  private static List<Long> numbers(String lines) {
    return lines.lines().map(Long::valueOf).toList();
  }

  private static List<String> concat(List<String> first, String... more) {
    return Stream.concat(first.stream(), Stream.of(more)).toList();
  }
}
