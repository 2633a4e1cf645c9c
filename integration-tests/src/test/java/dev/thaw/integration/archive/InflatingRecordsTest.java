package dev.thaw.integration.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.cli.Main;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Engine;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.expressions.Expressions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Topics of large records pass through a small heap, even if a gigabyte of them compresses to
 * almost nothing.
 */
@Tag("external")
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class InflatingRecordsTest extends EndToEnd {
  private static final int RECORDS = 2400;
  private static final String FILLER = "all work and no play ".repeat(23_570);

  @ParameterizedTest(name = "{0} topics of {1} partitions")
  @CsvSource({"1, 1", "4, 8"})
  void areArchivedComparedQueriedRewrittenAndReplayed(int count, int partitions) throws Exception {
    List<TestTopic> topics =
        Stream.generate(() -> filled(partitions, InflatingRecordsTest::value))
            .limit(count)
            .toList();
    for (int i = 0; i < count; i++) {
      // A single topic keeps its bytes. Of four, the first is stored once.
      String store = (count + i) % 2 == 0 ? "columns" : "both";
      thaw.topic(topics.get(i), "value: json, archive: {store: " + store + "}");
    }
    TestTopic first = topics.get(0);

    try (ChildProcess server = start("serve", "--no-archive").awaitOutput("Thaw is ready");
        Engine engine = new Engine(thaw, Map.of())) {
      assertThat(Engine.scratchRows(engine.load("merged", first)))
          .as(server.stderr())
          .isEqualTo(RECORDS);
    }
    if (count == 1) {
      run("archive", "--once");
    } else {
      archiveTogether(topics);
    }
    run("verify", first.name());
    run("retype", first.name());
    KafkaCluster.get(
        kafka
            .admin()
            .deleteRecords(
                first.partitions().stream()
                    .collect(Collectors.toMap(key -> key, key -> RecordsToDelete.beforeOffset(-1))))
            .all());
    replay(first, 0);

    // An equality delete takes the generic reader, until maintenance has rewritten its data file.
    LakeTable table = new LakeTable(thaw.table(first));
    DataFile file =
        Engine.all(
                table
                    .table()
                    .newScan()
                    .filter(Expressions.equal("kafka_partition", 0))
                    .filter(Expressions.equal("kafka_offset", 0))
                    .planFiles())
            .get(0)
            .file();
    table.deletePosition(file, 0);
    table.deleteNoKey(file);
    replay(first, 1);
    run("archive", "--once");
    assertThat(Engine.all(thaw.table(first).newScan().planFiles()))
        .allMatch(task -> task.deletes().isEmpty());
    replay(first, 1);
  }

  /** These fill the row group of every open file. */
  @ParameterizedTest(name = "partitioned by {0}")
  @ValueSource(strings = {"identity(kafka_partition)", "bucket(16, id)"})
  void recordsThatDoNotCompressFitToo(String partitioning) throws IOException {
    Random random = new Random(1);
    IntFunction<byte[]> noise =
        number -> {
          byte[] bytes = new byte[30_000];
          random.nextBytes(bytes);
          return json(number, Base64.getEncoder().encodeToString(bytes));
        };
    List<TestTopic> topics = Stream.generate(() -> filled(8, noise)).limit(4).toList();
    topics.forEach(
        topic ->
            thaw.topic(topic, "value: json, archive: {partition-by: ['" + partitioning + "']}"));

    archiveTogether(topics);
  }

  /** A single run would take one topic after another. */
  private void archiveTogether(List<TestTopic> topics) throws IOException {
    try (ChildProcess archiver = start("archive")) {
      await()
          .atMost(Duration.ofMinutes(5))
          .ignoreExceptions()
          .until(() -> !archiver.process().isAlive() || topics.stream().allMatch(this::isArchived));
      assertThat(archiver.process().isAlive()).as(archiver.stdout() + archiver.stderr()).isTrue();
    }
  }

  private TestTopic filled(int partitions, IntFunction<byte[]> value) {
    TestTopic topic = kafka.newTopic("inflating", partitions);
    try (Producer<byte[], byte[]> producer =
        Clients.producer(kafka.bootstrap(), Map.of("compression.type", "zstd"))) {
      for (int from = 0; from < RECORDS; from += 100) {
        Clients.send(
            producer,
            IntStream.range(from, from + 100)
                .mapToObj(
                    i -> topic.record(i % partitions, System.currentTimeMillis(), value.apply(i)))
                .toList());
      }
    }
    return topic;
  }

  private static byte[] value(long number) {
    return json(number, number + " " + FILLER);
  }

  private static byte[] json(long id, String text) {
    return "{\"id\":%d,\"text\":\"%s\"}".formatted(id, text).getBytes(UTF_8);
  }

  private boolean isArchived(TestTopic topic) {
    return thaw.table(topic)
        .currentSnapshot()
        .summary()
        .get("total-records")
        .equals(String.valueOf(RECORDS));
  }

  /** Reads partition 0, and keeps no record, since they would not fit the test's heap either. */
  private void replay(TestTopic topic, long firstOffset) throws IOException {
    try (ChildProcess server = start("serve", "--no-archive").awaitOutput("Thaw is ready");
        Consumer<byte[], byte[]> consumer = Clients.consumer(thaw.bootstrap(), Map.of())) {
      consumer.assign(List.of(topic.partition(0)));
      consumer.seek(topic.partition(0), 0);
      for (long next = firstOffset; next < RECORDS / topic.partitionCount(); ) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMinutes(1));
        assertThat(records.count()).as(server.stdout() + server.stderr()).isPositive();
        for (ConsumerRecord<byte[], byte[]> record : records) {
          assertThat(record.offset()).isEqualTo(next);
          assertThat(Arrays.mismatch(record.value(), value(next++ * topic.partitionCount())))
              .isEqualTo(-1);
        }
      }
    }
  }

  private void run(String... arguments) throws IOException, InterruptedException {
    try (ChildProcess child = start(arguments)) {
      assertThat(child.exitCode()).as(child.stdout() + child.stderr()).isZero();
      assertThat(child.stderr()).doesNotContain("ERROR");
    }
  }

  private ChildProcess start(String... arguments) throws IOException {
    return ChildProcess.java(
        List.of("-Xmx512m", "-XX:+ExitOnOutOfMemoryError"),
        Main.class.getName(),
        Stream.concat(Stream.of(arguments), Stream.of("--config", thaw.plainConfigFile()))
            .toArray(String[]::new));
  }
}
