package dev.thaw.storage.archive.latest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.archive.copy.TopicArchiver;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.write.ValueStore;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Which record is a key's row. */
class LatestRowsTest extends LatestFixture {
  @Test
  void theHighestOffsetWinsWhateverItsTimeAndATombstoneRemovesTheKey() {
    put(0, "1", "{'v':'a'}");
    put(0, "2", "{'v':'b'}");
    put(1, "3", "{'v':'c'}");
    update();
    time -= 1000;
    put(0, "1", "{'v':'newer','tags':[{'n':1},{'n':2}]}");
    put(1, "3", null);
    put(2, "4", null);
    update();

    assertThat(select("kafka_key", "v", "tags"))
        .containsExactly("1 newer [Record(1), Record(2)]", "2 b null");
    assertThat(String.join(" ", columns()))
        .isEqualTo(
            "v tags kafka_error kafka_key_decoded kafka_key kafka_headers kafka_partition"
                + " kafka_offset kafka_timestamp kafka_changed_at kafka_key_id");
  }

  @Test
  void aKeyIsWhatItHoldsAndNotHowItIsSpelled() {
    put(0, "{'a':1,'b':'x'}", "{'v':1}");
    put(1, "{ 'b':'x', 'a':1, 'c':null }", "{'v':2}");
    put(0, "{'a':'1','b':'x'}", "{'v':3}");
    put(0, "{'a':1,'b':'\\ud800'}", "{'v':4}");
    put(0, "{'a':1,'b':'?'}", "{'v':5}");
    update();

    assertThat(select("v")).containsExactly("2", "3", "4", "5");
  }

  @Test
  void aTombstoneInAnotherPartitionWaitsForTheOlderValueThatItRemoves() {
    put(0, "1", "{'v':'stays'}");
    update();
    put(0, "2", "{'v':'old'}");
    put(2, "2", null);
    send();
    TopicArchiver archiver = steps(real, settings);
    LatestKeeper keeper = keeper(Long.MAX_VALUE);
    try (TopicReader reader = archiver(real).newReader()) {
      for (int partition : List.of(2, 0)) {
        archiver.step(reader, p -> p == partition, () -> false);
        for (int step = 0; step < 3; step++) {
          keeper.step(ALL, () -> false);
        }
      }
    }

    assertThat(state().ends()).containsExactly(2L, 0L, 1L);
    assertThat(select("v")).containsExactly("stays");
  }

  @Test
  void badRecordsAreCountedAndLeaveNoOldRowLookingCurrent() {
    put(0, "1", "{'v':'a'}");
    put(0, "2", "{'v':'b'}");
    update();
    put(0, null, "{'v':'no key'}");
    put(0, null, null);
    put(0, "null", "{'v':'null key'}");
    put(0, "{broken", null);
    put(0, "2", "{broken");
    update();

    assertThat(select("kafka_key", "v", "kafka_error"))
        .containsExactly("1 a null", "2 null value: not valid JSON");
    assertThat(state().bad()).isEqualTo(new LatestState.BadRecords(4, 1));
  }

  @Test
  void columnsCanBeTheKeyAndATombstoneThenRemovesTheRowsOfItsRecordKey() {
    key = List.of("ID", "at.site");
    put(0, "'ann'", "{'id':1,'at':{'site':'x'},'v':'a'}");
    put(1, "'bob'", "{'id':1,'at':{'site':'y'},'v':'b'}");
    put(1, "'bob'", "{'id':2,'at':{'site':'y'},'v':'c'}");
    update();
    put(2, null, "{'id':1,'at':{'site':'x'},'v':'moved'}");
    put(1, "'bob'", "{'id':3,'at':{'site':'y'},'v':'d'}");
    put(1, "'bob'", null);
    put(0, "'ann'", null);
    put(1, "'bob'", "{'id':4,'at':{'site':'y'},'v':'after'}");
    put(1, "'cy'", "{'id':5,'v':'half a key'}");
    update();

    assertThat(select("v")).containsExactly("after", "moved");
    assertThat(state().bad().withoutKey()).isEqualTo(1);

    key = List.of("at.sight");
    assertThatThrownBy(this::update).hasMessageContainingAll("at.sight", "nearest is at.site");
  }

  @Test
  void withoutFormatsTheRowsHaveTheBytes() {
    settings = KEEP;
    put(0, "k", "one");
    put(0, "k", "two");
    put(0, "", "");
    update();

    assertThat(select("kafka_key", "kafka_value")).containsExactly(" ", "k two");
  }

  @Test
  void aValueThatIsStoredOnceIsNoTombstoneAndAReplacedColumnIsFilled() {
    settings = settings.columns(JSON.withOtherFields()).store(ValueStore.COLUMNS);
    put(0, "1", "{'price':10}");
    put(0, "2", "{'price':11}");
    put(0, "3", "{'price':12}");
    update();
    assertThat(rows()).anyMatch(row -> row.getField(ThawLayout.VALUE) == null);
    put(0, "2", "{'price':10.5}");
    put(0, "3", null);
    update();

    assertThat(select("kafka_key", "price")).containsExactly("1 10.0", "2 10.5");
  }

  @Test
  void aTableOfThatNameThatIsNotThawsIsLeftAlone() {
    LakeTable.create(real, LATEST.toString(), TestSchemas.of("id long"));
    put(0, "1", "{}");

    assertThatThrownBy(this::update).hasMessageContaining("does not hold the latest rows");
    assertThat(columns()).containsExactly("id");
  }
}
