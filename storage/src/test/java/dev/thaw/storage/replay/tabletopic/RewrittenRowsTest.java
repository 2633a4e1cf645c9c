package dev.thaw.storage.replay.tabletopic;

import static dev.thaw.storage.replay.tabletopic.RowEditor.Mode.COPY_ON_WRITE;
import static dev.thaw.storage.replay.tabletopic.RowEditor.Mode.MERGE_ON_READ;
import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.Lake;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which rows keep their offsets when their files change. Thaw is down between any two reads. */
class RewrittenRowsTest extends ServedTable {

  @ParameterizedTest(name = "format version {0}, {1}")
  @CsvSource({"2, COPY_ON_WRITE", "2, MERGE_ON_READ", "3, COPY_ON_WRITE", "3, MERGE_ON_READ"})
  void anUpdateIsOneNewRecord(int version, RowEditor.Mode mode) {
    create(version);
    append(1, 2, 3);
    read();

    edit(mode).update(withId(2), row -> row.setField("n", 7));
    edit(mode).update(withId(3), row -> {});

    assertThat(read()).containsExactly("0 {id:1}", "2 {id:3}", "3 {id:2,n:7}");
  }

  @ParameterizedTest(name = "format version {0}")
  @ValueSource(ints = {2, 3})
  void aCompactionAndAnExpiryRepeatNothing(int version) {
    create(version);
    append(1, 2);
    append(3, 4);
    List<SeenRecord> before = Lake.replay(view(lake.history()));

    table.compact();
    table.expire();

    assertThat(Lake.replay(view(lake.history()))).hasSize(4).isEqualTo(before);
    assertThat(view(lake.history()).coverage(0).orElseThrow().end()).isEqualTo(4);
  }

  @Test
  void rowsThatWereCompactedBeforeThawSawThemKeepTheirOrderAndTimes() {
    create(2);
    append(1);
    read();
    append(2, 3);
    long appended = table.table().currentSnapshot().timestampMillis();
    append(4);
    table.compact();

    assertThat(read()).containsExactly("0 {id:1}", "1 {id:2}", "2 {id:3}", "3 {id:4}");
    assertThat(Lake.replay(view(lake.history())).get(1).timestamp()).isEqualTo(appended);
  }

  @Test
  void identicalRowsKeepTheirCount() {
    create(2);
    append(1, 1, 1);
    read();

    append(1, 1);
    table.compact();
    table.expire();
    assertThat(read()).containsExactly("0 {id:1}", "1 {id:1}", "2 {id:1}", "3 {id:1}", "4 {id:1}");

    int[] seen = {0};
    edit(COPY_ON_WRITE).delete(row -> seen[0]++ < 2);
    assertThat(read()).containsExactly("0 {id:1}", "1 {id:1}", "2 {id:1}");
  }

  @Test
  void anAppendedRowIsNewEvenIfAnEqualOneHasJustGone() {
    create(2);
    append(1, 2);
    read();

    edit(COPY_ON_WRITE).delete(withId(1));
    append(1);

    assertThat(read()).containsExactly("1 {id:2}", "2 {id:1}");
  }

  /** PyIceberg overwrites in this way. */
  @Test
  void aDeleteAndAnAppendInOneTransactionAreAnOverwrite() {
    create(2);
    append(1, 2, 3);
    read();
    Transaction overwrite = table.table().newTransaction();
    overwrite.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    new LakeTable(overwrite.table())
        .append(List.of(row("id", 1L), row("id", 2L, "n", 7), row("id", 3L)));
    overwrite.commitTransaction();

    assertThat(read()).containsExactly("0 {id:1}", "2 {id:3}", "3 {id:2,n:7}");
  }

  @Test
  void aColumnThatIsWidenedAndThenDroppedIsStillRead() {
    create(2);
    table.append(List.of(row("id", 1L, "n", 5)));
    read();
    table.table().updateSchema().updateColumn("n", Types.LongType.get()).commit();
    table.append(List.of(row("id", 2L, "n", 5_000_000_000L)));
    table.compact();
    read();
    table.table().updateSchema().deleteColumn("n").commit();

    assertThat(read()).containsExactly("0 {id:1,n:5}", "1 {id:2,n:5000000000}");
  }

  /** A consumer may have passed the gap, and would never get the row there. */
  @ParameterizedTest(name = "by equality: {0}")
  @ValueSource(booleans = {false, true})
  void aGapStaysOneAfterItsDeleteFileHasExpired(boolean byEquality) {
    create(2);
    append(1, 2);
    read();
    if (byEquality) {
      table.deleteEqual("id", 1L);
    } else {
      edit(MERGE_ON_READ).delete(withId(1));
    }
    assertThat(read()).containsExactly("1 {id:2}");

    append(1);
    table.compact();
    table.expire();

    assertThat(read()).containsExactly("1 {id:2}", "2 {id:1}");
  }

  @Test
  void aRollbackSendsOnlyTheRowsThatItBringsBack() {
    create(3);
    append(1, 2, 3);
    long first = table.table().currentSnapshot().snapshotId();
    edit(MERGE_ON_READ).delete(withId(1));
    assertThat(read()).containsExactly("1 {id:2}", "2 {id:3}");

    table.table().manageSnapshots().rollbackTo(first).commit();
    edit(MERGE_ON_READ).delete(withId(2));
    table.expire();

    assertThat(read()).containsExactly("2 {id:3}", "3 {id:1}");
  }

  @Test
  void aRowThatLosesADroppedColumnsValueIsANewRecord() {
    create(2);
    table.append(List.of(row("id", 1L, "n", 5), row("id", 2L)));
    read();

    table.table().updateSchema().deleteColumn("n").commit();
    table.table().updateSchema().addColumn("n", Types.StringType.get()).commit();
    assertThat(read()).containsExactly("0 {id:1,n:5}", "1 {id:2}");

    table.compact();
    table.expire();
    assertThat(read()).containsExactly("1 {id:2}", "2 {id:1}");
  }

  @Test
  void aColumnThatIsDroppedAfterTheRewriteChangesNothing() {
    create(2);
    table.append(List.of(row("id", 1L, "n", 5)));
    read();

    table.compact();
    table.table().updateSchema().deleteColumn("n").commit();
    table.expire();

    assertThat(read()).containsExactly("0 {id:1,n:5}");
  }

  @Test
  void aNewColumnIsAnUpdateOnlyWhereItLacksItsDefault() {
    create(3);
    append(1, 2, 3);
    read();

    table.table().updateSchema().addColumn("d", Types.IntegerType.get(), Literal.of(9)).commit();
    edit(COPY_ON_WRITE).update(withId(2), row -> row.setField("d", 1));
    edit(COPY_ON_WRITE).update(withId(3), row -> row.setField("d", null));

    assertThat(read()).containsExactly("0 {id:1}", "3 {id:2,d:1}", "4 {id:3}");
  }

  @Test
  void changesInsideNestedColumnsAreToldApartToo() {
    Types.StructType item =
        Types.StructType.of(
            Types.NestedField.optional(4, "price", Types.FloatType.get()),
            Types.NestedField.optional(5, "note", Types.StringType.get()));
    table =
        lake.create(
            new Schema(
                Types.NestedField.required(1, "id", Types.LongType.get()),
                Types.NestedField.optional(2, "items", Types.ListType.ofRequired(3, item))),
            spec -> spec,
            Map.of(TableProperties.FORMAT_VERSION, "2"));
    table.append(
        List.of(
            row("id", 1L, "items", List.of(row("price", 1.1f))),
            row("id", 2L, "items", List.of(row("price", 1.5f, "note", "x"))),
            row("id", 3L, "items", List.of(row("price", 1.5f)))));
    read();

    table
        .table()
        .updateSchema()
        .updateColumn("items.element.price", Types.DoubleType.get())
        .deleteColumn("items.element.note")
        .addColumn("items", "size", Types.IntegerType.get())
        .commit();
    edit(COPY_ON_WRITE)
        .update(
            withId(3),
            row -> ((Record) ((List<?>) row.getField("items")).get(0)).setField("size", 4));
    table.expire();

    assertThat(read())
        .containsExactly(
            "0 {id:1,items:[{price:1.1}]}",
            "3 {id:2,items:[{price:1.5}]}",
            "4 {id:3,items:[{price:1.5,size:4}]}");
  }

  @Test
  void withRowIdsAnAppendedRowHasItsIdAndAnUpdateIsStillSent() {
    create(3);
    offsets = Optional.of(OffsetSource.of(OffsetSource.Kind.ROW_IDS));
    append(0, 1, 2);
    table.compact();
    assertThat(read()).containsExactly("0 {id:0}", "1 {id:1}", "2 {id:2}");

    edit(COPY_ON_WRITE).update(withId(1), row -> row.setField("n", 7));
    append(9);

    assertThat(table.table().currentSnapshot().firstRowId()).isEqualTo(9);
    assertThat(read()).containsExactly("0 {id:0}", "2 {id:2}", "3 {id:1,n:7}", "9 {id:9}");
  }

  @Test
  void aCommandThatOnlyLooksSeesWhatAProxyWillServe() {
    create(2);
    append(1, 2, 3);
    read();
    edit(COPY_ON_WRITE).update(withId(2), row -> row.setField("n", 7));
    table.compact();

    lake.faults.beforeWrite(
        location -> {
          throw new AssertionError("wrote " + location);
        });
    ReplayService looking =
        lake.history(16 << 20, 0, ContentsReaderFactory.readOnly(Optional.empty()));
    List<String> seen = lines(view(looking));
    lake.faults.heal();

    assertThat(seen).containsExactly("0 {id:1}", "2 {id:3}", "3 {id:2,n:7}").isEqualTo(read());
  }
}
