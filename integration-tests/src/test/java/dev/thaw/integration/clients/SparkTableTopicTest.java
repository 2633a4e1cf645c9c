package dev.thaw.integration.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.integration.archive.OutsideWriters;
import dev.thaw.integration.support.Spark;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables that never were topics, which real Spark writes, compacts and expires. */
@Tag("external")
class SparkTableTopicTest extends OutsideWriters {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String TABLE = "lake.branches";

  private final TestTopic topic =
      new TestTopic(kafka, "branches-" + UUID.randomUUID(), Uuid.ZERO_UUID, 3);
  private Spark spark;
  private String settings;
  private long rows;

  @ParameterizedTest(name = "format v{0}, {1}")
  @CsvSource({"2, append-order", "3, row-ids"})
  void appendsArriveAndCompactionMovesNoOffset(int version, String offsets) throws IOException {
    serve(version, offsets);

    List<SeenRecord> seen = new ArrayList<>();
    try (var consumer = consumerFromTheBeginning()) {
      seen.addAll(Clients.readToEnd(consumer));
      assertThat(ids(seen)).isEqualTo(range(0, rows));
      insert(100);
      seen.addAll(Clients.pollUntil(consumer, records -> records.size() >= 100));
      // The rows of this append show that the proxy has got past the compaction too.
      spark.compact(TABLE);
      insert(100);
      seen.addAll(Clients.pollUntil(consumer, records -> records.size() >= 100));
    }
    assertThat(ids(seen)).isEqualTo(range(0, rows));
    for (SeenRecord record : seen) {
      assertThat(record.key()).isNull();
      assertThat(json(record))
          .isEqualTo(
              JSON.readTree(
                  "{\"id\": %1$d, \"name\": \"Zürich %1$d\", \"open\": true}"
                      .formatted(id(record))));
    }

    seen.sort(Comparator.comparingInt(SeenRecord::partition));
    assertSameRecords(thaw.read(topic), seen);
    assertSameRecords(readFromANewReplica(), seen);
  }

  @Test
  void rowIdsKeepTheirRecordsThroughExpiry() throws IOException {
    serve(3, "row-ids");
    List<SeenRecord> before = thaw.read(topic);

    spark.compact(TABLE);
    spark.expire(TABLE);

    assertThat(ids(before)).isEqualTo(range(0, rows));
    assertSameRecords(thaw.read(topic), before);
    assertSameRecords(readFromANewReplica(), before);
  }

  /** The last append is compacted and expired before any proxy has seen it. */
  @ParameterizedTest(name = "format v{0}, {1}")
  @CsvSource({"2, append-order", "3, row-ids"})
  void aConsumerThatWasAwayDuringExpiryMissesNoRow(int version, String offsets) throws IOException {
    serve(version, offsets);
    List<SeenRecord> before = thaw.read(topic);
    Map<TopicPartition, Long> positions = new HashMap<>();
    List<SeenRecord> seen;
    try (var consumer = consumerFromTheBeginning()) {
      seen = Clients.pollUntil(consumer, records -> !records.isEmpty());
      topic.partitions().forEach(each -> positions.put(each, consumer.position(each)));
    }
    assertThat(seen).hasSizeLessThan(before.size());
    thaw.close();

    insert(100);
    spark.compact(TABLE);
    spark.expire(TABLE);
    thaw.start();

    try (var consumer = consumerFromTheBeginning()) {
      positions.forEach(consumer::seek);
      await()
          .pollInSameThread()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () -> {
                seen.addAll(Clients.readToEnd(consumer));
                assertThat(ids(seen).stream().distinct()).isEqualTo(range(0, rows));
              });
    }
    List<SeenRecord> after = thaw.read(topic);
    assertThat(ids(after)).isEqualTo(range(0, rows));
    assertSameRecords(readFromANewReplica(), after);
    List<SeenRecord> everything = new ArrayList<>(before);
    everything.addAll(seen);
    everything.addAll(after);
    assertThat(everything.stream().distinct().map(SparkTableTopicTest::place))
        .as("offsets, each of which stands for one record")
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest(name = "format v{0}, {1}, {2}, {3}")
  @CsvSource({
    "2, append-order, copy-on-write, parquet",
    "2, append-order, merge-on-read, avro",
    "3, row-ids, copy-on-write, orc",
    "3, row-ids, merge-on-read, parquet"
  })
  void deletesAndUpdatesShowAndNoOffsetGoesToAnotherRow(
      int version, String offsets, String mode, String format) throws IOException {
    serve(version, offsets, format);
    List<SeenRecord> before = thaw.read(topic);

    spark.sql(
        "ALTER TABLE %1$s SET TBLPROPERTIES ('write.delete.mode' = '%2$s', 'write.update.mode' ="
            + " '%2$s')",
        TABLE, mode);
    spark.sql("DELETE FROM %s WHERE id %% 10 = 3", TABLE);
    spark.sql("UPDATE %s SET open = false WHERE id %% 10 = 4", TABLE);

    List<String> inTable = spark.sql("SELECT id, open FROM %s", TABLE);
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () ->
                assertThat(thaw.read(topic))
                    .extracting(record -> id(record) + " " + json(record).get("open"))
                    .containsExactlyInAnyOrderElementsOf(inTable));
    List<SeenRecord> after = thaw.read(topic);
    assertSameRecords(readFromANewReplica(), after);
    Map<String, Long> idsBefore = idsByPlace(before);
    if (offsets.equals("row-ids")) {
      assertThat(idsBefore).containsAllEntriesOf(idsByPlace(after));
    } else {
      assertThat(after)
          .filteredOn(record -> idsBefore.containsKey(place(record)))
          .isSubsetOf(before);
    }
  }

  private static Map<String, Long> idsByPlace(List<SeenRecord> records) {
    return records.stream()
        .collect(Collectors.toMap(SparkTableTopicTest::place, SparkTableTopicTest::id));
  }

  private static String place(SeenRecord record) {
    return record.partition() + "@" + record.offset();
  }

  private void serve(int version, String offsets) throws IOException {
    serve(version, offsets, "parquet");
  }

  private void serve(int version, String offsets, String fileFormat) throws IOException {
    spark = Spark.session(catalogProperties());
    spark.sql(
        """
        CREATE TABLE %s (id bigint, name string, open boolean)
        TBLPROPERTIES ('format-version' = '%d', 'write.format.default' = '%s')\
        """,
        TABLE, version, fileFormat);
    // Later ids first, so that the order in a compacted file is not that of the appends.
    spark.sql("ALTER TABLE %s WRITE ORDERED BY id DESC", TABLE);
    insert(200);
    insert(300);
    settings =
        "source: table, table: %s, partitions: %d, offsets: %s"
            .formatted(TABLE, topic.partitionCount(), offsets);
    thaw.topic(topic, settings).with(REFRESH_OFTEN).start();
  }

  private void insert(int count) {
    spark.sql(
        "INSERT INTO %s SELECT id, concat('Zürich ', id), true FROM range(%d, %d)",
        TABLE, rows, rows + count);
    rows += count;
  }

  private Consumer<byte[], byte[]> consumerFromTheBeginning() {
    var consumer = Clients.consumer(thaw.bootstrap(), Map.of("max.poll.records", 50));
    consumer.assign(topic.partitions());
    consumer.seekToBeginning(topic.partitions());
    return consumer;
  }

  /** It has nothing cached. */
  private List<SeenRecord> readFromANewReplica() {
    try (TestThaw replica = new TestThaw(thaw.folder, kafka.bootstrap())) {
      return replica.topic(topic, settings).start().read(topic);
    }
  }

  private static List<Long> ids(List<SeenRecord> records) {
    return records.stream().map(SparkTableTopicTest::id).sorted().toList();
  }

  private static long id(SeenRecord record) {
    return json(record).required("id").longValue();
  }

  private static JsonNode json(SeenRecord record) {
    try {
      return JSON.readTree(UTF_8.decode(record.value().duplicate()).toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
