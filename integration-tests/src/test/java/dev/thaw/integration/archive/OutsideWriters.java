package dev.thaw.integration.archive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.BeforeEach;

/** For tests in which another program writes to the catalog that Thaw reads. */
public abstract class OutsideWriters extends EndToEnd {
  public static final String REFRESH_OFTEN = "replay: {refresh-every: 100ms}";

  private final SeededRecords seeded = new SeededRecords(1);
  Path catalogFile;
  Path warehouse;

  @BeforeEach
  void makeRoomForTheCatalog() throws IOException {
    catalogFile = Files.createDirectory(thaw.folder.resolve("catalog")).resolve("catalog.db");
    warehouse = thaw.folder.resolve("warehouse");
  }

  /** Thaw's catalog, as a writer on the JVM is given it. */
  public Map<String, String> catalogProperties() {
    return Map.of(
        "type", "jdbc",
        "uri", "jdbc:sqlite:" + catalogFile,
        "warehouse", "file://" + warehouse,
        "io-impl", "org.apache.iceberg.hadoop.HadoopFileIO",
        "jdbc.busy_timeout", "30000");
  }

  Table table(String name) {
    return thaw.catalog().loadTable(TableIdentifier.parse(name));
  }

  /** Awkward keys, values and headers, at times in no order over three days. */
  public List<ProducerRecord<byte[], byte[]>> awkward(TestTopic topic, int count) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      SeenRecord record = seeded.next(i % topic.partitionCount(), i);
      records.add(
          new ProducerRecord<>(
              topic.name(),
              record.partition(),
              1_700_000_000_000L + seeded.random().nextLong(Duration.ofDays(3).toMillis()),
              Utils.toNullableArray(record.key()),
              Utils.toNullableArray(record.value()),
              record.headers()));
    }
    return records;
  }

  /** Values of 1 KiB that do not compress. */
  List<ProducerRecord<byte[], byte[]>> bulky(TestTopic topic, int count) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      records.add(
          topic.record(i % topic.partitionCount(), 1_700_000_000_000L + i, seeded.bytes(1024)));
    }
    return records;
  }

  /** Removes every record from Kafka, so that only a table can serve it. */
  public void trim(TestTopic topic) {
    List<Long> ends = topic.ends();
    KafkaCluster.get(
        kafka
            .admin()
            .deleteRecords(
                topic.partitions().stream()
                    .collect(
                        Collectors.toMap(
                            partition -> partition,
                            partition ->
                                RecordsToDelete.beforeOffset(ends.get(partition.partition())))))
            .all());
    assertThat(topic.starts()).isEqualTo(ends);
  }

  /** As {@code thaw doctor} tells it. */
  public void assertEveryFileTakesTheTunedPath() throws IOException, InterruptedException {
    // Its ports must be free.
    thaw.close();
    try (ChildProcess doctor = thaw.command("doctor")) {
      assertThat(doctor.exitCode()).as(doctor.stdout() + doctor.stderr()).isZero();
      assertThat(doctor.stdout())
          .contains("replay is exact", "read path: tuned")
          .doesNotContain("read path: generic");
    }
  }

  /** Names the first difference, where AssertJ would print thousands of records. */
  public static void assertSameRecords(List<SeenRecord> actual, List<SeenRecord> expected) {
    assertThat(expected).isNotEmpty();
    for (int i = 0; i < Math.min(actual.size(), expected.size()); i++) {
      assertThat(actual.get(i)).as("record %d", i).isEqualTo(expected.get(i));
    }
    assertThat(actual.size()).as("the number of records").isEqualTo(expected.size());
  }
}
