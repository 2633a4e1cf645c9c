package dev.thaw.integration.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.Spark;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real Spark maintains one of Thaw's own archives while a consumer replays it. */
@Tag("external")
class SparkMaintenanceTest extends OutsideWriters {
  /**
   * The topic is larger than the replay's memory, so its end cannot have been read ahead. A proxy
   * that never refreshes learns of the changes only when it finds its files gone.
   */
  @ParameterizedTest(name = "{0}, refresh every {1}")
  @CsvSource({"copy-on-write, 1h", "merge-on-read, 100ms"})
  void aReplaySeesEveryRemainingRecordOnceThroughCompactionDeletionAndExpiry(
      String deleteMode, String refresh) throws IOException {
    Spark spark = Spark.session(catalogProperties());
    TestTopic topic = kafka.newTopic("maintained", 1);
    thaw.topic(topic, TestThaw.TRIM)
        .with("replay: {memory: 16MiB, refresh-every: %s}".formatted(refresh));
    List<SeenRecord> remaining = new ArrayList<>();
    for (int round = 0; round < 4; round++) {
      remaining.addAll(topic.send(awkward(topic, 500)).send(bulky(topic, 5500)).read());
      thaw.archive();
    }
    remaining.removeIf(record -> record.offset() >= 20_000 && record.offset() % 7 == 0);
    String table = TestThaw.tableId(topic).toString();
    spark.sql("ALTER TABLE %s SET TBLPROPERTIES ('write.delete.mode' = '%s')", table, deleteMode);
    List<String> firstFiles = spark.sql("SELECT file_path FROM %s.files", table);
    thaw.start();

    List<SeenRecord> seen = new ArrayList<>();
    try (var consumer = thaw.consumerAt(topic, 0, Map.of("max.partition.fetch.bytes", 100_000))) {
      seen.addAll(some(consumer));
      spark.compact(table);
      seen.addAll(some(consumer));
      spark.sql("DELETE FROM %s WHERE kafka_offset >= 20000 AND kafka_offset %% 7 = 0", table);
      seen.addAll(some(consumer));
      spark.expire(table);
      assertThat(firstFiles)
          .hasSize(4)
          .allSatisfy(file -> assertThat(Path.of(URI.create(file))).doesNotExist());
      if (deleteMode.equals("merge-on-read")) {
        // No data file goes missing for this delete, so it shows at the next refresh.
        assertThat(spark.sql("SELECT file_path FROM %s.delete_files", table)).isNotEmpty();
        await().atMost(Duration.ofSeconds(60)).until(() -> firstOffsetFrom(topic, 21_000) > 21_000);
      }
      seen.addAll(Clients.readToEnd(consumer));
    }
    assertSameRecords(seen, remaining);

    // No snapshot of Thaw's is left, and yet the archiver knows where to go on.
    remaining.addAll(topic.append(10).read());
    thaw.archive();
    assertThat(topic.read()).isEmpty();
    assertSameRecords(thaw.read(topic), remaining);
  }

  private static List<SeenRecord> some(Consumer<byte[], byte[]> consumer) {
    return Clients.pollUntil(consumer, records -> records.size() >= 1000);
  }

  private long firstOffsetFrom(TestTopic topic, long offset) {
    try (var consumer = thaw.consumerAt(topic, offset, Map.of())) {
      return Clients.pollUntil(consumer, records -> !records.isEmpty()).get(0).offset();
    }
  }
}
