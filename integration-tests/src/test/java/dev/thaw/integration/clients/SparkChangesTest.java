package dev.thaw.integration.clients;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.archive.OutsideWriters;
import dev.thaw.integration.support.Spark;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real Spark changes a table, and a real KTable follows it through Thaw. */
@Tag("external")
class SparkChangesTest extends OutsideWriters {
  private static final String TABLE = "lake.jobs";
  private static final String STORE = "jobs";
  private static final String SETTINGS =
      "source: table, table: lake.jobs, changes: {key: [id]}, partitions: 3";

  private final TestTopic jobs =
      new TestTopic(
          kafka, "jobs" + UUID.randomUUID().toString().substring(0, 8), Uuid.ZERO_UUID, 3);
  private Spark spark;
  private KafkaStreams streams;
  private Map<String, String> rows = Map.of();
  private List<SeenRecord> records = List.of();

  @ParameterizedTest(name = "format v{0}, {1}")
  @CsvSource({"2, copy-on-write", "2, merge-on-read", "3, copy-on-write", "3, merge-on-read"})
  void aKTableEqualsTheTableAfterEachStepAndJoinsAStream(int version, String mode)
      throws IOException {
    spark = Spark.session(catalogProperties());
    spark.sql(
        """
        CREATE TABLE %1$s PARTITIONED BY (state)
        TBLPROPERTIES ('format-version' = '%2$d', 'write.merge.mode' = '%3$s', 'write.delete.mode' = '%3$s')
        AS SELECT id, concat('job ', id) AS name, 'new' AS state FROM range(100)\
        """,
        TABLE, version, mode);
    TestTopic actions = kafka.newTopic("actions", 3);
    TestTopic joined = kafka.newTopic("joined", 3);
    thaw.topic(jobs, SETTINGS).start();
    try (KafkaStreams application = join(actions, joined);
        TestThaw replica = new TestThaw(thaw.folder, kafka.bootstrap())) {
      streams = application;
      replica.topic(jobs, SETTINGS).with(REFRESH_OFTEN).start();
      assertFollows(replica);
      merge(90, 120, "running");
      assertFollows(replica);
      spark.sql("DELETE FROM %s WHERE id %% 10 = 3", TABLE);
      assertFollows(replica);
      spark.compact(TABLE);
      assertFollows(replica);
      spark.expire(TABLE);
      assertFollows(replica);

      // No replica sees the snapshots of these changes.
      thaw.close();
      replica.close();
      merge(0, 30, "done");
      spark.compact(TABLE);
      spark.expire(TABLE);
      thaw.start();
      assertFollows(replica.start());

      List<String> keys = range(0, 125).stream().map(String::valueOf).toList();
      actions.send(
          keys.stream()
              .map(key -> new ProducerRecord<>(actions.name(), Utils.utf8(key), Utils.utf8("run")))
              .toList());
      await().atMost(Duration.ofSeconds(30)).until(() -> joined.read().size() >= keys.size());
      assertThat(joined.read())
          .extracting(record -> Utils.utf8(record.key()) + " " + Utils.utf8(record.value()))
          .containsExactlyInAnyOrderElementsOf(
              keys.stream().map(key -> key + " run " + rows.get(key)).toList());
    }
    erasesOneKeysValues();
  }

  /** Updates some of these ids, deletes some, rewrites some as they are, and inserts the rest. */
  private void merge(int from, int to, String state) {
    spark.sql(
        """
        MERGE INTO %s t USING (SELECT id, '%s' AS state FROM range(%d, %d)) s ON t.id = s.id
        WHEN MATCHED AND s.id %% 4 = 0 THEN DELETE
        WHEN MATCHED AND s.id %% 4 = 1 THEN UPDATE SET name = t.name
        WHEN MATCHED THEN UPDATE SET state = s.state
        WHEN NOT MATCHED THEN INSERT (id, name, state) VALUES (s.id, 'late', s.state)\
        """,
        TABLE, state, from, to);
  }

  /** The step must have sent exactly the keys that it changed, alike on both replicas. */
  private void assertFollows(TestThaw replica) {
    Map<String, String> before = rows;
    rows =
        spark.sql("SELECT id, to_json(struct(id, name, state)) FROM %s", TABLE).stream()
            .map(line -> line.split(" ", 2))
            .collect(toMap(row -> row[0], row -> row[1]));
    await()
        .atMost(Duration.ofSeconds(60))
        .ignoreExceptionsInstanceOf(InvalidStateStoreException.class)
        .untilAsserted(() -> assertThat(kTable()).isEqualTo(rows));
    List<SeenRecord> earlier = records;
    records = thaw.read(jobs);
    assertSameRecords(replica.read(jobs), records);
    assertThat(records.containsAll(earlier)).as("each offset has kept its record").isTrue();
    assertThat(records)
        .filteredOn(record -> !earlier.contains(record))
        .extracting(record -> Utils.utf8(record.key()))
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(before.keySet().stream(), rows.keySet().stream())
                .distinct()
                .filter(key -> !Objects.equals(before.get(key), rows.get(key)))
                .toList());
  }

  private void erasesOneKeysValues() {
    spark.sql(
        "DELETE FROM coldset.thaw_ledger_%s WHERE kafka_key = CAST('4' AS BINARY) AND kafka_value"
            + " IS NOT NULL",
        jobs.name());
    List<SeenRecord> left =
        records.stream()
            .filter(record -> record.value() == null || !Utils.utf8(record.key()).equals("4"))
            .toList();
    assertThat(left).hasSize(records.size() - 1);
    assertSameRecords(thaw.read(jobs), left);
  }

  private KafkaStreams join(TestTopic actions, TestTopic joined) {
    Properties settings = new Properties();
    settings.put("bootstrap.servers", thaw.bootstrap());
    settings.put("application.id", joined.name());
    settings.put("state.dir", thaw.folder.resolve("state").toString());
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    StreamsBuilder builder = new StreamsBuilder();
    KTable<String, String> table =
        builder.table(jobs.name(), Materialized.as(Stores.inMemoryKeyValueStore(STORE)));
    builder.<String, String>stream(actions.name())
        .leftJoin(table, (action, job) -> action + " " + job)
        .to(joined.name());
    KafkaStreams application = new KafkaStreams(builder.build(), settings);
    application.start();
    return application;
  }

  private Map<String, String> kTable() {
    Map<String, String> all = new HashMap<>();
    try (KeyValueIterator<String, String> entries =
        streams
            .store(
                StoreQueryParameters.fromNameAndType(
                    STORE, QueryableStoreTypes.<String, String>keyValueStore()))
            .all()) {
      entries.forEachRemaining(entry -> all.put(entry.key, entry.value));
    }
    return all;
  }
}
