package dev.thaw.integration.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.JsonUtil;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** The namespace {@code latest}, from the config to an engine's rows. */
class LatestViewTest extends SqlFixture {
  private static final String LATEST = "key: string, value: json, latest: true, ";

  @Test
  void itAddsWhatIsOnlyInKafkaToTheRealTable() {
    TestTopic topic = kafka.newTopic("people", 2);
    put(topic, "ann {'age':1}", "bob {'age':2}", "cy {'age':3}", "dee {'age':4}");
    thaw.topic(topic, LATEST + TestThaw.TRIM);
    start();
    assertThat(select(topic, "age")).as("with no table").containsExactly("1", "2", "3", "4");

    thaw.archive();
    assertThat(Engine.scratchFiles(engine.load("latest", topic))).isEmpty();
    put(topic, "ann {'age':5}", "ann {'age':6,'city':'Oslo'}", "bob", "eve {'age':7}");
    assertThat(select(topic, "kafka_key", "age", "city"))
        .containsExactly("ann 6 Oslo", "cy 3 null", "dee 4 null", "eve 7 null");
    assertThat(Engine.scratchRows(engine.load("latest", topic))).isEqualTo(2);
    assertThat(writesOf(() -> engine.load("latest", topic))).isEmpty();
    assertThat(Engine.select(real(topic), "age")).containsExactly("1", "2", "3", "4");

    put(topic, "cy {'age':3.5}");
    assertThat(select(topic, "age")).containsExactly("3.5", "4.0", "6.0", "7.0");
    thaw.archive();
    assertThat(Engine.select(real(topic), "age")).containsExactly("3.5", "4.0", "6.0", "7.0");
    put(topic, "ann", "cy", "dee", "eve");
    assertThat(select(topic, "age")).isEmpty();
  }

  @Test
  void aPatternMirrorsEachTopicAndARunningArchiverKeepsItCurrent() throws IOException {
    TestTopic first = kafka.newTopic("mirrored", 3);
    TestTopic plain = kafka.newTopic("plain", 1);
    put(first, "a {'n':1}", "b {'n':2}");
    thaw.entry("pattern: '%s.*', %s archive: {every: 100ms}".formatted(first.name(), LATEST))
        .topic(plain, TestThaw.KEEP)
        .startWithArchiver();
    engine = new Engine(thaw, Map.of());
    TestTopic second = kafka.create(new NewTopic(first.name() + "-2", 1, (short) 1));
    put(second, "x {'m':9}");
    awaitReal(first, "n", "1", "2");
    put(first, "a {'n':3}", "b");
    first.send(List.of(new ProducerRecord<>(first.name(), "{}".getBytes(UTF_8))));

    awaitReal(first, "n", "3");
    awaitReal(second, "m", "9");
    assertThat(engine.tables("latest")).containsExactly(Engine.name(first), Engine.name(second));
    assertThatThrownBy(() -> engine.load("latest", plain)).isInstanceOf(NoSuchTableException.class);
    await().until(() -> thaw.metric("thaw_latest_unkeyed_records_total", first) == 1);
    assertThat(assertSucceeds("status")).contains("for lack of a usable key: 1");
    assertThat(assertSucceeds("doctor")).contains("for lack of a usable key: 1");
    JsonNode status = JsonUtil.mapper().readTree(assertSucceeds("status --json")).get("latest");
    assertThat(status.get(0).toString().replace('"', '\''))
        .isEqualTo(
            "{'topic':'%s','table':'latest.%s','built':true,'lag':0,'records_without_key':1,'decode_errors':0,'fault':null}"
                .formatted(first.name(), Engine.name(first)));
  }

  @Test
  void aRowThatIsDeletedFromTheArchiveGoesAtOnce() {
    TestTopic topic = kafka.newTopic("erased", 1);
    thaw.topic(put(topic, "ann {'n':1}"), LATEST + TestThaw.TRIM).archive();
    put(topic, "bob {'n':2}");
    thaw.archive();
    start();
    assertThat(select(topic, "n")).containsExactly("1", "2");
    thaw.table(topic).newDelete().deleteFromRowFilter(Expressions.equal("n", 1)).commit();

    assertThat(select(topic, "n")).containsExactly("2");
    assertThat(assertSucceeds("status")).contains("waits for an archiver to build it");
  }

  @Test
  void aTableThatIsFarBehindIsRefusedAndNeverPartial() {
    TestTopic topic = put(kafka.newTopic("behind", 1), "a {}", "b {}", "c {}");
    thaw.topic(topic, LATEST + "archive: {pause: upserting}")
        .with("sql: {max-hot-records: 2}")
        .archive();
    start();

    assertThatThrownBy(() -> engine.load("latest", topic))
        .hasMessageContainingAll("more than 2 records behind", "sql.max-hot-records");
  }

  @Test
  void anArchiveWhoseFilesMixPartitionsIsNotTakenForABacklog() {
    TestTopic topic = kafka.newTopic("mixed", 3);
    put(topic, "a {'n':1}", "b {'n':2}", "c {'n':3}", "d {'n':4}", "e {'n':5}");
    thaw.topic(topic, LATEST + "archive: {partition-by: []}")
        .with("sql: {max-hot-records: 2}")
        .archive();
    LakeTable archive = new LakeTable(thaw.table(topic));
    assertThat(archive.files()).hasSizeGreaterThan(1);
    archive.compact();
    assertThat(archive.files()).hasSize(1);
    start();

    assertThat(select(put(topic, "a"), "n")).containsExactly("2", "3", "4", "5");
  }

  @Test
  void aKeyThatIsNoColumnIsNamedWithTheNearestAndHoldsNoRecordUp() {
    TestTopic topic = put(kafka.newTopic("typo", 1), "a {'customer':1}");
    thaw.topic(topic, "value: json, latest: {key: [custmer]}, " + TestThaw.TRIM);

    for (String command : List.of("doctor", "archive --once", "status")) {
      assertFails(command, "`latest.key` names custmer", "The nearest is customer");
    }
    assertThat(topic.starts()).isEqualTo(topic.ends());
  }

  /** Each record is a key and its value, or only a key for a tombstone. */
  private static TestTopic put(TestTopic topic, String... records) {
    return topic.send(
        Stream.of(records)
            .map(record -> record.replace('\'', '"').split(" ", 2))
            .map(
                parts ->
                    new ProducerRecord<>(
                        topic.name(),
                        parts[0].getBytes(UTF_8),
                        parts.length == 1 ? null : parts[1].getBytes(UTF_8)))
            .toList());
  }

  private List<String> select(TestTopic topic, String... columns) {
    return Engine.select(engine.load("latest", topic), columns);
  }

  private Table real(TestTopic topic) {
    return thaw.catalog().loadTable(TableIdentifier.of("latest", Engine.name(topic)));
  }

  private void awaitReal(TestTopic topic, String column, String... expected) {
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .untilAsserted(
            () -> assertThat(Engine.select(real(topic), column)).containsExactly(expected));
  }
}
