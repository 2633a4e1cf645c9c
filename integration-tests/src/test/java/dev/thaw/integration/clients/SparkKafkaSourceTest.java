package dev.thaw.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.archive.OutsideWriters;
import dev.thaw.integration.support.Spark;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real Spark saves its Kafka source as it is, and the table replays byte for byte. */
@Tag("external")
class SparkKafkaSourceTest extends OutsideWriters {
  private static final String SORTED = "SELECT * FROM source SORT BY partition, offset";
  private static final String SHUFFLED = "SELECT * FROM source SORT BY hash(offset, partition)";

  private Spark spark;
  private TestTopic topic;
  private List<SeenRecord> expected;

  @BeforeEach
  void startSpark() throws IOException {
    spark = Spark.session(catalogProperties());
  }

  @ParameterizedTest(name = "{0} {1}")
  @CsvSource({"CreateTime, ''", "LogAppendTime, PARTITIONED BY (partition)"})
  void sortedParquetReplaysOnTheTunedPath(String timestampType, String partitioning)
      throws Exception {
    produce(Map.of("message.timestamp.type", timestampType));
    spark.sql("CREATE TABLE lake.saved %s AS %s", partitioning, SORTED);

    assertReplays();
    assertEveryFileTakesTheTunedPath();
  }

  @Test
  void shuffledRowsPartitionedByTimeReplayInOffsetOrder() {
    produce(Map.of());
    spark.sql(
        """
        CREATE TABLE lake.saved PARTITIONED BY (days(timestamp))
        TBLPROPERTIES ('write.distribution-mode' = 'none', 'write.spark.fanout.enabled' = 'true')
        AS %s\
        """,
        SHUFFLED);
    assertThat(spark.sql("SELECT DISTINCT partition FROM lake.saved.files")).hasSize(4);
    List<Long> stored =
        spark.sql("SELECT offset FROM lake.saved LIMIT 10").stream().map(Long::valueOf).toList();
    assertThat(stored).isNotEqualTo(stored.stream().sorted().toList());

    assertReplays();
  }

  @ParameterizedTest(name = "{0}, format v{1}")
  @CsvSource({"ORC, 2", "AVRO, 2", "PARQUET, 1"})
  void otherFileFormatsAndTableVersionsReplay(String fileFormat, int version) {
    produce(Map.of());
    spark.sql(
        """
        CREATE TABLE lake.saved
        TBLPROPERTIES ('write.format.default' = '%s', 'format-version' = '%d') AS %s\
        """,
        fileFormat, version, SHUFFLED);
    assertThat(spark.sql("SELECT DISTINCT file_format FROM lake.saved.files"))
        .containsExactly(fileFormat);

    assertReplays();
  }

  @ParameterizedTest(name = "format v{0}, deletes in {1}")
  @CsvSource({"2, PARQUET", "3, PUFFIN"})
  void positionDeletesAndDeletionVectorsLeaveGaps(int version, String deleteFormat) {
    produce(Map.of());
    spark.sql(
        """
        CREATE TABLE lake.saved
        TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'format-version' = '%d') AS %s\
        """,
        version, SORTED);
    // Among them are a run of rows, and the first and the last row of a partition.
    spark.sql("DELETE FROM lake.saved WHERE offset %% 7 = 3");
    spark.sql("DELETE FROM lake.saved WHERE partition = 1 AND offset NOT BETWEEN 100 AND 900");
    expected.removeIf(
        record ->
            record.offset() % 7 == 3
                || (record.partition() == 1 && (record.offset() < 100 || record.offset() > 900)));
    assertThat(spark.sql("SELECT DISTINCT content, file_format FROM lake.saved.delete_files"))
        .containsExactly("1 " + deleteFormat);

    assertReplays();
  }

  @Test
  void filesOfEveryPartitionSpecThatTheTableHasHadReplayTogether() {
    produce(Map.of());
    spark.sql("CREATE TABLE lake.saved AS SELECT * FROM source WHERE offset %% 3 = 0");
    spark.sql("ALTER TABLE lake.saved ADD PARTITION FIELD days(timestamp) AS day");
    spark.sql("INSERT INTO lake.saved SELECT * FROM source WHERE offset %% 3 = 1");
    spark.sql("ALTER TABLE lake.saved REPLACE PARTITION FIELD day WITH bucket(2, partition)");
    spark.sql("INSERT INTO lake.saved SELECT * FROM source WHERE offset %% 3 = 2");
    assertThat(spark.sql("SELECT DISTINCT spec_id FROM lake.saved.files")).hasSize(3);

    assertReplays();
  }

  @Test
  void rowsThatAJobWroteTwiceAreServedOnce() {
    produce(Map.of());
    spark.sql("CREATE TABLE lake.saved AS SELECT * FROM source WHERE offset < 700");
    spark.sql("INSERT INTO lake.saved SELECT * FROM source WHERE offset >= 300");

    assertReplays();
  }

  /** Fills a topic, with a gap in it, and makes it Spark's view {@code source}. */
  private void produce(Map<String, String> configs) {
    topic = kafka.newTopic("spark", 3, configs);
    topic.send(awkward(topic, 1500)).transaction(false, "aborted").send(awkward(topic, 1500));
    expected = topic.read();
    spark.sql(
        """
        CREATE TEMPORARY VIEW source USING kafka OPTIONS (
          kafka.bootstrap.servers '%s', kafka.isolation.level 'read_committed',
          subscribe '%s', includeHeaders 'true')\
        """,
        kafka.bootstrap(), topic.name());
  }

  /** From the table on into newer records that only Kafka has, and by time. */
  private void assertReplays() {
    assertThat(spark.sql("SELECT count(DISTINCT partition, offset) FROM lake.saved"))
        .containsExactly(String.valueOf(expected.size()));
    trim(topic);
    List<SeenRecord> all = new ArrayList<>(expected);
    all.addAll(topic.append(5).read());
    all.sort(Comparator.comparingInt(SeenRecord::partition));
    thaw.topic(topic, "table: lake.saved").start();

    assertSameRecords(thaw.read(topic), all);

    long time =
        expected.stream()
            .mapToLong(SeenRecord::timestamp)
            .sorted()
            .toArray()[expected.size() * 9 / 10];
    try (var consumer = Clients.consumer(thaw.bootstrap(), Map.of())) {
      OffsetAndTimestamp found =
          consumer.offsetsForTimes(Map.of(topic.partition(0), time)).get(topic.partition(0));
      SeenRecord first =
          all.stream().filter(record -> record.timestamp() >= time).findFirst().orElseThrow();
      assertThat(found.offset()).isEqualTo(first.offset());
      assertThat(found.timestamp()).isEqualTo(first.timestamp());
    }
  }
}
