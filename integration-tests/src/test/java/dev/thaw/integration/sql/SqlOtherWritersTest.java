package dev.thaw.integration.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.storage.record.Range;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The views of topics whose table something else writes. */
class SqlOtherWritersTest extends SqlFixture {
  private static final String CONNECT =
      "_kafka_metadata_topic string, _kafka_metadata_partition long, _kafka_metadata_offset long,"
          + " _kafka_metadata_timestamp long, ";

  @ParameterizedTest
  @CsvSource({"1, avro", "2, parquet", "3, orc"})
  void mergedFillsInWhatALateWriterHasNotCommitted(String version, String format) {
    TestTopic topic = kafka.newTopic("late", 2).append(9);
    List<SeenRecord> all = topic.read();
    LakeTable table =
        LakeTable.create(
            thaw.newCatalog(),
            "lake.events",
            SparkRows.SCHEMA,
            spec -> spec.day("timestamp"),
            Map.of("format-version", version, "write.format.default", format));
    Consumer<Range> commit =
        offsets ->
            table.append(
                SparkRows.of(
                    topic.name(),
                    all.stream().filter(record -> offsets.contains(record.offset())).toList()));
    commit.accept(new Range(0, 3));
    commit.accept(new Range(5, 7));
    topic.deleteBefore(2);
    thaw.topic(topic, "table: lake.events");
    start();
    List<String> expected =
        all.stream()
            .map(
                record ->
                    "%s %d %d %s 0 key %s []"
                        .formatted(
                            topic.name(),
                            record.partition(),
                            record.offset(),
                            SparkRows.time(record),
                            Utils.utf8(record.value())))
            .sorted()
            .toList();
    String[] columns = {
      "topic", "partition", "offset", "timestamp", "timestampType", "key", "value", "headers"
    };

    assertThat(Engine.select(engine.load("merged", topic), columns)).isEqualTo(expected);
    assertThat(Engine.scratchRows(engine.load("merged", topic))).isEqualTo(8);
    assertThat(Engine.select(engine.load("hotset", topic), columns))
        .isEqualTo(expected.subList(2, 18));
    assertThat(engine.load("coldset", topic).snapshots()).hasSize(2);

    commit.accept(new Range(3, 5));
    commit.accept(new Range(7, 8));
    assertThat(Engine.select(engine.load("merged", topic), columns)).isEqualTo(expected);
  }

  @Test
  void valuesAreCastToTheColumnsThatTheWriterMade() {
    TestTopic topic =
        send(
            kafka.newTopic("flat", 1),
            "{'id':0}",
            "{'ID':1,'paid-at':'2024-05-06T07:08:09Z','buyer':{'name':'ann'},'tags':['a'],'counts':{'x':2},'extra':true}",
            "{'id':'many'}",
            "not json",
            null);
    Schema schema =
        TestSchemas.of(
            CONNECT
                + "id int, paid-at timestamptz, buyer struct<name string>, tags list<string>,"
                + " counts map<string, long>");
    LakeTable table = LakeTable.create(thaw.newCatalog(), "lake.orders", schema);
    table
        .table()
        .updateSchema()
        .allowIncompatibleChanges()
        .requireColumn("id")
        .setIdentifierFields("id")
        .commit();
    table.append(
        List.of(
            LakeTable.row(
                "_kafka_metadata_topic",
                topic.name(),
                "_kafka_metadata_partition",
                0L,
                "_kafka_metadata_offset",
                0L,
                "id",
                0)));
    thaw.topic(topic, "table: lake.orders, rebuild: {value: json}");
    start();

    assertThat(
            Engine.select(
                engine.load("merged", topic),
                "_kafka_metadata_offset",
                "id",
                "paid-at",
                "buyer.name",
                "tags",
                "counts",
                "kafka_error"))
        .satisfiesExactly(
            row -> assertThat(row).isEqualTo("0 0 null null null null null"),
            row -> assertThat(row).isEqualTo("1 1 2024-05-06T07:08:09Z ann [a] {x=2} null"),
            row ->
                assertThat(row).isEqualTo("2 null null null null null id: cannot be read as int"),
            row -> assertThat(row).startsWith("3 null null null null null value: "),
            row -> assertThat(row).isEqualTo("4 null null null null null null"));
    assertThat(table.table().schema().findField("kafka_error")).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "redpanda struct<partition int, offset long, timestamp timestamp, key binary, headers"
            + " list<struct<key binary, value binary>>>, value binary | | redpanda.offset"
            + " redpanda.timestamp redpanda.key value | 0 2023-11-14T22:13:20 key {\"n\":7}",
        "kafka struct<partition int, offset long, timestamp long>, key string, key_raw binary,"
            + " value struct<n long>, value_raw binary, headers list<struct<key string, value"
            + " binary>> | key: string, value: json | kafka.timestamp key value.n value_raw headers"
            + " | 1700000000000 key 7 null [Record(h, java.nio.HeapByteBuffer[pos=0 lim=1 cap=1])]",
        "_kafka_metadata struct<partition int, offset long, timestamp long>, _kafka_key string,"
            + " _kafka_header map<string, string>, n long | value: json | _kafka_metadata.partition"
            + " _kafka_key _kafka_header n | 0 key {h=v} 7",
        "kafka_partition int, kafka_offset long, kafka_timestamp timestamp, n double | value: json"
            + " | kafka_offset n | 0 7.0",
        "p int, o int, day date, body string | layout: {partition: p, offset: o, timestamp: day,"
            + " value: body} | p o day body | 0 0 2023-11-14 {\"n\":7}"
      })
  void hotRowsTakeEachLayout(String schema, String settings, String columns, String expected) {
    TestTopic topic = kafka.newTopic("layout", 1);
    ProducerRecord<byte[], byte[]> record =
        topic.record(0, 1_700_000_000_000L, "{\"n\":7}".getBytes(UTF_8));
    record.headers().add("h", "v".getBytes(UTF_8));
    topic.send(List.of(record));
    LakeTable.create(thaw.newCatalog(), "lake.events", TestSchemas.of(schema));
    thaw.topic(topic, "table: lake.events, " + Objects.toString(settings, ""));
    start();

    assertThat(Engine.select(engine.load("merged", topic), columns.split(" ", -1)))
        .containsExactly(expected);
  }

  @Test
  void typedColumnsAreNotLeftNullForWantOfAFormat() {
    TestTopic topic = send(kafka.newTopic("formatless", 1), "{'id':1}");
    LakeTable.create(thaw.newCatalog(), "lake.orders", TestSchemas.of(CONNECT + "id int"));
    thaw.topic(topic, "table: lake.orders");
    start();

    assertThatThrownBy(() -> engine.load("merged", topic)).hasMessageContaining("set `value:`");
    assertThat(Engine.rows(engine.load("coldset", topic))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void noViewShowsAnotherTopicsRowsFromASharedTable(String version) {
    TestTopic shown = send(kafka.newTopic("shown", 1), "a", "b", "c");
    TestTopic hidden = send(kafka.newTopic("hidden", 1), "x", "y", "z");
    LakeTable table =
        LakeTable.create(
            thaw.newCatalog(),
            "lake.events",
            SparkRows.SCHEMA,
            UnaryOperator.identity(),
            Map.of("format-version", version));
    var ofShown = SparkRows.of(shown.name(), shown.read());
    var ofHidden = SparkRows.of(hidden.name(), hidden.read());
    table.append(ofShown.subList(0, 1));
    table.append(ofHidden.subList(0, 1));
    table.append(List.of(ofHidden.get(1), ofShown.get(1), ofHidden.get(2)));
    thaw.topic(shown, "table: lake.events").topic(hidden, "table: lake.events, sql: false");
    start();

    assertThat(Engine.select(engine.load("merged", shown), "value")).containsExactly("a", "b", "c");
    assertThat(Engine.select(engine.load("hotset", shown), "value")).containsExactly("a", "b", "c");
    assertThat(Engine.select(engine.load("coldset", shown), "value")).containsExactly("a", "b");
    assertThat(engine.load("coldset", shown).snapshots()).as("its history has them").hasSize(1);
    assertThat(writesOf(() -> engine.load("merged", shown))).isEmpty();
    assertThat(Engine.rows(table.table())).hasSize(5);
  }

  @Test
  void coldsetHasAHistoryOnlyWhileNoSnapshotHasAnotherTopicsRows() {
    TestTopic shown = send(kafka.newTopic("shown", 1), "a");
    TestTopic hidden = send(kafka.newTopic("hidden", 1), "x");
    LakeTable table = tableOf(shown);
    thaw.topic(shown, "table: lake.events");
    start();
    Table coldset = engine.load("coldset", shown);

    List<DataFile> others = table.append(SparkRows.of(hidden.name(), hidden.read()));
    long mixed = table.table().currentSnapshot().snapshotId();
    table.table().newDelete().deleteFile(others.get(0)).commit();
    coldset.refresh();
    assertThat(coldset.snapshot(mixed)).isNull();
    assertThat(Engine.select(coldset, "value")).containsExactly("a");
    assertThat(writesOf(coldset::refresh)).isEmpty();

    table.expire();
    table.append(SparkRows.of(shown.name(), send(shown, "b").read().subList(1, 2)));
    coldset.refresh();
    assertThat(coldset.snapshots()).hasSize(2).containsExactlyElementsOf(table.table().snapshots());
  }

  @Test
  void mergedIsRefusedWhileTheTableIsAheadOfItsTopic() {
    TestTopic topic = send(kafka.newTopic("again", 1), "a", "b", "c");
    tableOf(topic);
    thaw.topic(topic, "table: lake.events");
    start();

    send(topic.recreate(), "x", "y");

    assertThatThrownBy(() -> engine.load("merged", topic))
        .isInstanceOf(BadRequestException.class)
        .hasMessageContaining("re-created");
    assertThat(Engine.select(engine.load("hotset", topic), "value")).containsExactly("x", "y");
  }

  @Test
  void mergedNamesWhatKafkaDroppedBeforeTheWriterHadIt() {
    TestTopic topic = kafka.newTopic("dropped", 1).append(2);
    tableOf(topic);
    topic.append(4).deleteBefore(5);
    thaw.topic(topic, "table: lake.events");
    start();

    Table merged = engine.load("merged", topic);

    assertThat(Engine.select(merged, "offset")).containsExactly("0", "1", "5");
    assertThat(merged.properties()).containsEntry("thaw.holes", "0:2-4");
  }

  /** With all that the topic has now. */
  private LakeTable tableOf(TestTopic topic) {
    LakeTable table = LakeTable.create(thaw.newCatalog(), "lake.events", SparkRows.SCHEMA);
    table.append(SparkRows.of(topic.name(), topic.read()));
    return table;
  }
}
