package dev.thaw.integration.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables that never were topics, which real Spark changes, compacts and expires. */
@Tag("external")
class SparkTableTopicTest extends OutsideWriters {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String TABLE = "lake.branches";

  private final TestTopic topic =
      new TestTopic(kafka, "branches-" + UUID.randomUUID(), Uuid.ZERO_UUID, 3);
  private final List<SeenRecord> seen = new ArrayList<>();
  private Spark spark;
  private String settings;
  private long rows;

  /** One consumer stays through it all, and must get each version of each row once. */
  @ParameterizedTest(name = "format v{0}, {1}, {2}")
  @CsvSource({
    "2, copy-on-write, parquet",
    "2, merge-on-read, avro",
    "3, copy-on-write, orc",
    "3, merge-on-read, parquet"
  })
  void onlyNewAndChangedRowsArriveAndNoOffsetChangesItsRecord(
      int version, String mode, String format) throws IOException {
    serve(version, mode, format);

    try (var consumer = consumerFromTheBeginning()) {
      assertThat(ids(catchUp(consumer))).isEqualTo(range(0, rows));
      for (SeenRecord record : seen) {
        assertThat(record.key()).isNull();
        assertThat(json(record))
            .isEqualTo(
                JSON.readTree(
                    "{\"id\": %1$d, \"name\": \"Zürich %1$d\", \"open\": true}"
                        .formatted(id(record))));
      }

      spark.sql("DELETE FROM %s WHERE id %% 100 = 3", TABLE);
      spark.sql("UPDATE %s SET open = false WHERE id %% 200 = 4", TABLE);
      assertThat(ids(catchUp(consumer))).containsExactly(4L, 204L, 404L);

      long beforeMerge = Long.parseLong(spark.sql("SELECT snapshot_id FROM %s.refs", TABLE).get(0));
      spark.sql(
          """
          MERGE INTO %s t USING (SELECT id FROM VALUES (3), (4), (5), (6) AS s(id)) s ON t.id = s.id
          WHEN MATCHED AND s.id = 6 THEN DELETE
          WHEN MATCHED THEN UPDATE SET open = false
          WHEN NOT MATCHED THEN INSERT (id, name, open) VALUES (s.id, 'Bern', true)\
          """,
          TABLE);
      assertThat(ids(catchUp(consumer))).as("4 was closed already").containsExactly(3L, 5L);

      spark.sql("CALL system.rollback_to_snapshot('%s', %d)", TABLE, beforeMerge);
      assertThat(ids(catchUp(consumer))).containsExactly(5L, 6L);

      spark.compact(TABLE);
      assertThat(catchUp(consumer)).isEmpty();

      // No proxy sees these commits before they have expired.
      thaw.close();
      insert(2);
      spark.sql("UPDATE %s SET name = 'Basel' WHERE id = 7", TABLE);
      spark.compact(TABLE);
      spark.expire(TABLE);
      thaw.start();
      assertThat(ids(catchUp(consumer))).containsExactly(7L, 500L, 501L);
    }
    assertSameRecords(readFromANewReplica(), thaw.read(topic));
  }

  /** Returns what is new to the consumer, and compares a read from the start with the table. */
  private List<SeenRecord> catchUp(Consumer<byte[], byte[]> consumer) {
    List<SeenRecord> all = thaw.read(topic);
    assertThat(all)
        .extracting(
            record ->
                "%d %s %s"
                    .formatted(
                        id(record), json(record).get("name").asText(), json(record).get("open")))
        .containsExactlyInAnyOrderElementsOf(spark.sql("SELECT id, name, open FROM %s", TABLE));
    List<SeenRecord> fresh = Clients.readToEnd(consumer);
    seen.addAll(fresh);
    assertThat(seen).containsAll(all);
    return fresh;
  }

  private void serve(int version, String mode, String fileFormat) throws IOException {
    spark = Spark.session(catalogProperties());
    spark.sql(
        """
        CREATE TABLE %1$s (id bigint, name string, open boolean)
        TBLPROPERTIES ('format-version' = '%2$d', 'write.format.default' = '%3$s',
          'write.delete.mode' = '%4$s', 'write.update.mode' = '%4$s', 'write.merge.mode' = '%4$s')\
        """,
        TABLE, version, fileFormat, mode);
    // Later ids first, so that the order in a compacted file is not that of the appends.
    spark.sql("ALTER TABLE %s WRITE ORDERED BY id DESC", TABLE);
    insert(200);
    insert(300);
    settings = "source: table, table: %s, partitions: %d".formatted(TABLE, topic.partitionCount());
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
