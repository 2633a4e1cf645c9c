package dev.thaw.integration.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.integration.support.Programs;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.SnapshotSummary;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real Iceberg sink for Kafka Connect, which keeps columns and none of the bytes. */
@Tag("external")
class ConnectSinkTest extends OutsideWriters {
  private static final ObjectMapper JSON = new ObjectMapper();

  @ParameterizedTest(name = "nested metadata: {0}")
  @ValueSource(booleans = {false, true})
  void twoTopicsInOneTableAreEachRebuiltAsJson(boolean nested) throws IOException {
    TestTopic clicks = fill(kafka.newTopic("clicks", 3), 900);
    TestTopic views = fill(kafka.newTopic("views", 2), 400);
    // The sink drops tombstones.
    List<SeenRecord> coldClicks =
        clicks.read().stream().filter(each -> each.value() != null).toList();
    List<SeenRecord> coldViews =
        views.read().stream().filter(each -> each.value() != null).toList();
    sink(clicks.name() + "," + views.name(), nested, coldClicks.size() + coldViews.size());
    trim(clicks);
    trim(views);
    List<SeenRecord> hotViews = fill(views, 4).read();

    thaw.topic(clicks, "table: lake.events, rebuild: {value: json}")
        .topic(views, "table: lake.events, rebuild: {value: json}")
        .start();

    assertRebuilt(thaw.read(clicks), coldClicks);
    List<SeenRecord> seenViews = thaw.read(views);
    assertThat(seenViews).as("what Kafka still has is exact").containsAll(hotViews);
    seenViews.removeAll(hotViews);
    assertRebuilt(seenViews, coldViews);
  }

  private static TestTopic fill(TestTopic topic, int count) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String value =
          """
          {"id": %d, "from": "%s", "text": "größe \\"%d\\"\\n", "price": %d.25, "paid": %b,
           "user": {"name": "user %d", "visits": %d}, "tags": ["a", "tag %d"]}
          """
              .formatted(i, topic.name(), i, i, i % 2 == 0, i % 10, 5_000_000_000L + i, i);
      records.add(
          topic.record(
              i % topic.partitionCount(),
              1_700_000_000_000L + i * 7919L % 1000,
              i % 47 == 20 ? null : value.getBytes(UTF_8)));
    }
    return topic.send(records);
  }

  /** Runs a worker until it has committed that many rows. */
  private void sink(String topics, boolean nested, int rows) throws IOException {
    TestTopic control = kafka.newTopic("control", 1);
    Path worker =
        Files.writeString(
            thaw.folder.resolve("worker.properties"),
            """
            bootstrap.servers=%s
            listeners=http://127.0.0.1:%d
            plugin.path=%s
            plugin.discovery=service_load
            offset.storage.file.filename=%s
            offset.flush.interval.ms=500
            key.converter=org.apache.kafka.connect.storage.StringConverter
            value.converter=org.apache.kafka.connect.json.JsonConverter
            value.converter.schemas.enable=false
            """
                .formatted(
                    kafka.bootstrap(),
                    FreePorts.take(1),
                    Programs.connect().resolve("plugins"),
                    thaw.folder.resolve("offsets")));
    Path connector =
        Files.writeString(
            thaw.folder.resolve("sink.properties"),
            """
            name=sink-%1$s
            connector.class=org.apache.iceberg.connect.IcebergSinkConnector
            topics=%2$s
            transforms=metadata
            transforms.metadata.type=org.apache.iceberg.connect.transforms.KafkaMetadataTransform
            transforms.metadata.nested=%3$b
            iceberg.tables=lake.events
            iceberg.tables.auto-create-enabled=true
            iceberg.control.topic=%1$s
            iceberg.control.commit.interval-ms=1000
            iceberg.control.commit.timeout-ms=2000
            iceberg.kafka.bootstrap.servers=%4$s
            iceberg.catalog=thaw
            %5$s
            """
                .formatted(
                    control.name(),
                    topics,
                    nested,
                    kafka.bootstrap(),
                    catalogProperties().entrySet().stream()
                        .map(entry -> "iceberg.catalog." + entry)
                        .collect(Collectors.joining("\n"))));
    try (ChildProcess connect =
        Programs.java(
            Programs.connect().resolve("worker"),
            List.of(
                "-Djava.io.tmpdir=" + thaw.folder,
                "-Dorg.slf4j.simpleLogger.log.org.apache.kafka=warn",
                "org.apache.kafka.connect.cli.ConnectStandalone",
                worker.toString(),
                connector.toString()))) {
      await()
          .atMost(Duration.ofSeconds(90))
          .ignoreExceptions()
          .untilAsserted(
              () -> assertThat(committedRows(connect)).as(connect::stderr).isEqualTo(rows));
    }
  }

  private int committedRows(ChildProcess connect) {
    // Looking earlier would race with the sink to create the catalog's own tables.
    if (!connect.stderr().contains("completed commit to table")) {
      return 0;
    }
    return Integer.parseInt(
        table("lake.events").currentSnapshot().summary().get(SnapshotSummary.TOTAL_RECORDS_PROP));
  }

  private static void assertRebuilt(List<SeenRecord> actual, List<SeenRecord> expected)
      throws IOException {
    assertThat(actual.size()).as("the number of records").isEqualTo(expected.size());
    for (int i = 0; i < actual.size(); i++) {
      assertThat(Kept.of(actual.get(i))).isEqualTo(Kept.of(expected.get(i)));
    }
  }

  /** What the sink keeps of a record. */
  private record Kept(int partition, long offset, long timestamp, JsonNode value) {
    static Kept of(SeenRecord record) throws IOException {
      return new Kept(
          record.partition(),
          record.offset(),
          record.timestamp(),
          JSON.readTree(Utils.toArray(record.value())));
    }
  }
}
