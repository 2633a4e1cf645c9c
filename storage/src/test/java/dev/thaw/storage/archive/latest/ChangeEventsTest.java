package dev.thaw.storage.archive.latest;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.table.write.ValueStore;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Debezium's events, in orders that a real connector does not give on demand. */
class ChangeEventsTest extends LatestFixture {
  private static final String LEFT_OUT = "__debezium_unavailable_value";

  @Test
  void theRowIsAfterAndTheOperationDecides() {
    event(0, 1, "r", "'name':'ann','kafka_key':'clash'");
    event(1, 2, "c", "'name':'bob'");
    event(2, 3, "c", "'name':'cy'");
    update();
    event(1, 2, "u", "'name':'rob','tags':['x','y']");
    event(2, 3, "d", null);
    update();

    assertThat(select("id", "name", "tags", "value_kafka_key"))
        .containsExactly("1 ann null clash", "2 rob [x, y] null");
    assertThat(String.join(" ", columns()))
        .isEqualTo(
            "id name value_kafka_key tags kafka_error kafka_key_decoded kafka_key kafka_partition"
                + " kafka_offset kafka_timestamp kafka_changed_at kafka_key_id");
  }

  @Test
  void aTruncateRemovesEarlierRowsOfAllPartitionsEvenIfTheyArriveLater() {
    event(1, 1, "c", "'name':'in the table'");
    update();
    event(2, 2, "c", "'name':'in the round'");
    event(0, null, "t", null);
    event(2, 3, "c", "'name':'after'");
    update();
    assertThat(select("name")).containsExactly("after");

    time -= 10;
    event(1, 4, "c", "'name':'delayed'");
    update();
    assertThat(select("name")).containsExactly("after");
    assertThat(state().bad()).isEqualTo(LatestState.BadRecords.NONE);
  }

  @Test
  void eachValueThatIsLeftOutKeepsTheOneBefore() {
    event(0, 1, "c", large("a0", "b0", "c0", "d0", "e0", "f0"));
    update();
    event(0, 1, "u", large("a1", null, null, null, null, null));
    event(0, 1, "u", large(null, "b2", null, null, null, null));
    event(0, 1, "u", large(null, null, null, null, null, null));
    event(1, 2, "u", large("a", "b", "c", "d", "e", null));
    update();

    assertThat(select("id", "a", "b", "c", "d", "e", "f", "kafka_error"))
        .containsExactly(
            "1 a1 b2 c0 d0 e0 f0 null",
            "2 a b c d e null after.f: unchanged, and not sent by Debezium");
  }

  @ParameterizedTest(name = "a round ends between its two events: {0}")
  @ValueSource(booleans = {false, true})
  void aChangedKeyTakesItsLargeValuesAlong(boolean isSplit) {
    event(0, 1, "c", large("a0", "b0"));
    update();
    event(0, 1, "u", large("a1", null));
    event(0, 1, "d", null);
    put(0, "{'id':1}", null);
    if (isSplit) {
      update();
    }
    event(1, 2, "c", large(null, null)).headers().add("__debezium.oldkey", bytes("{'id':1}"));
    event(1, 2, "d", null);
    event(2, 3, "c", large(null, null)).headers().add("__debezium.oldkey", bytes("{'id':2}"));
    event(2, 3, "u", large(null, null));
    event(0, 1, "c", large("other", "other"));
    update();

    assertThat(select("id", "a", "b", "kafka_error"))
        .containsExactly("1 other other null", "3 a1 b0 null");
  }

  @Test
  void withoutARecordKeyColumnsOfAfterAndBeforeAreTheKey() {
    key = List.of("id");
    put(0, null, envelope("c", "null", "{'id':1,'n':1}"));
    put(1, null, envelope("c", "null", "{'id':2,'n':2}"));
    update();
    put(2, null, envelope("u", "{'id':1,'n':1}", "{'id':7,'n':1}"));
    put(0, null, envelope("d", "{'id':2,'n':2}", "null"));
    update();

    assertThat(select("id", "n")).containsExactly("7 1");
  }

  @ParameterizedTest
  @EnumSource(ValueStore.class)
  void theFieldsOfAMongoDocumentAreColumns(ValueStore store) {
    settings = settings.columns(JSON.withOtherFields().forLatestRows()).store(store);
    String document =
        "'{`_id`:{`$oid`:`65a1`},`n`:{`$numberLong`:`%s`},`at`:{`$date`:86400000},`in`:[{`$numberInt`:`7`}]}'"
            .replace("`", "\\'");
    for (int id = 1; id <= 3; id++) {
      put(0, "{'id':%d}".formatted(id), envelope("c", "null", document.formatted(id)));
    }
    update();
    put(0, "{'id':1}", envelope("u", "null", document.formatted("9007199254740993")));
    put(0, "{'id':2}", envelope("d", "null", "null"));
    update();

    assertThat(select("_id", "n", "at", "in", "kafka_error"))
        .containsExactly(
            "65a1 3 1970-01-02T00:00Z [7] null",
            "65a1 9007199254740993 1970-01-02T00:00Z [7] null");
    assertThat(replay()).isEqualTo(topic.read());

    put(0, "{'id':3}", envelope("u", "null", "null"));
    update();
    assertThat(select("n", "kafka_error"))
        .contains("null kafka_document: an update without `after`");
  }

  @Test
  void aFlattenedEventWithoutASchemaKeepsItsLargeValueToo() {
    settings = settings.columns(JSON.forLatestRows());
    put(0, "1", "{'n':1,'body':'long'}");
    put(0, "2", "{'n':1,'body':'other'}");
    put(0, "1", "{'n':2,'body':'%s'}".formatted(LEFT_OUT));
    update();

    assertThat(select("n", "body", "kafka_error")).containsExactly("1 other null", "2 long null");
  }

  @Test
  void aKeyWithoutAFormatStillMatchesTheHeaderOfAChangedKey() {
    settings = settings.columns(ColumnSettings.ofValue(PayloadFormat.JSON));
    put(0, "{ 'id': 1 }", envelope("c", "null", "{'id':1,'a':'long'}"));
    event(0, 1, "d", null);
    event(1, 2, "c", large((String) null)).headers().add("__debezium.oldkey", bytes("{'id':1}"));
    update();

    assertThat(select("id", "a")).containsExactly("2 long");
  }

  @Test
  void aValueOfBeforeThatDebeziumMadeUpRemovesNoOtherRow() {
    key = List.of("code");
    event(0, 1, "c", "'code':0");
    event(0, 2, "c", "'code':5");
    event(0, 3, "c", "'code':6");
    update();
    put(0, "{'id':2}", envelope("d", "{'id':2,'code':0}", "null"));
    put(0, "{'id':2}", null);
    put(0, "{'id':3}", envelope("d", "{'id':3,'code':6}", "null"));
    update();

    assertThat(select("id")).containsExactly("1");
  }

  @Test
  void aDeleteThatCannotFindItsRowStopsTheTableAndSaysWhatToDeclare() {
    key = List.of("day");
    put(0, null, envelope("c", "null", "{'day':'2026-01-01'}"));
    put(0, null, envelope("d", "{'day':20454}", "null"));

    assertThatThrownBy(this::update).hasMessageContaining("`before.day: date`");
  }

  @Test
  void aColumnThatIsNoLongerDeclaredGivesWayToItsField() {
    MappedColumn name =
        new MappedColumn(
            "name", FieldPath.parse("value.source.connector").orElseThrow(), Optional.empty());
    settings =
        settings.columns(
            new ColumnSettings(JSON.key(), JSON.value(), List.of(name)).withOtherFields());
    event(0, 1, "c", "'name':'ann'");
    update();
    assertThat(select("name")).containsExactly("postgresql");
    settings = settings.columns(JSON);
    event(0, 2, "c", "'name':'bob'");
    update();

    assertThat(select("name", "name_2")).containsExactly("ann postgresql", "bob null");
  }

  /** A null stands for the placeholder. The columns are a, b, c and so on. */
  private static String large(String... values) {
    return IntStream.range(0, values.length)
        .mapToObj(i -> "'%c':'%s'".formatted('a' + i, requireNonNullElse(values[i], LEFT_OUT)))
        .collect(joining(","));
  }

  private ProducerRecord<byte[], byte[]> event(int partition, Integer id, String op, String row) {
    return put(
        partition,
        id == null ? null : "{'id':%d}".formatted(id),
        envelope(op, "null", row == null ? "null" : "{'id':%d,%s}".formatted(id, row)));
  }

  private String envelope(String op, String before, String after) {
    return "{'before':%s,'after':%s,'source':{'connector':'postgresql'},'op':'%s','ts_us':%d}"
        .formatted(before, after, op, time * 1000);
  }
}
