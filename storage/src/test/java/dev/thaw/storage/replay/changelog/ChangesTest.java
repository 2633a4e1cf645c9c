package dev.thaw.storage.replay.changelog;

import static dev.thaw.storage.Lake.text;
import static dev.thaw.testkit.LakeTable.row;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.Lake;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.load.BadRows;
import dev.thaw.storage.replay.settings.AsOf;
import dev.thaw.storage.replay.settings.ChangeSettings;
import dev.thaw.storage.table.layout.KafkaColumn;
import dev.thaw.storage.table.layout.LayoutSettings;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which records each change of a table gives. */
class ChangesTest extends ChangesFixture {
  @ParameterizedTest(name = "format version {0}, seed {1}")
  @CsvSource({"1,1", "2,2", "3,3"})
  void aConsumerHasTheTableWhateverHappensToIt(int version, int seed) {
    create("id long, name string", format(version));
    partitions = OptionalInt.of(3);
    Random random = new Random(Integer.getInteger("thaw.seed", seed));
    ReplayService[] replicas = {replica, lake.history()};
    Map<String, String> held = new HashMap<>();
    Map<String, List<String>> last = Map.of();
    for (int step = 0; step < Integer.getInteger("thaw.steps", 10); step++) {
      int commits = random.nextInt(4) == 0 ? 3 : 1;
      IntStream.range(0, commits).forEach(i -> change(random, version));
      int which = random.nextInt(2);
      replica = replicas[which];
      if (random.nextInt(8) == 0) {
        restart();
        replicas[which] = replica;
      }
      List<SeenRecord> records = pollRecords();
      for (SeenRecord record : records) {
        assertThat(record.partition())
            .isEqualTo(BuiltInPartitioner.partitionForKey(Utils.toArray(record.key()), 3));
        String value = record.value() == null ? null : show(record);
        String before = held.get(text(record.key()));
        assertThat(value).as("step %d changes the key", step).isNotEqualTo(before);
        held.compute(text(record.key()), (key, old) -> value);
      }
      Map<String, List<String>> now = rowsByKey();
      assertThat(held.keySet()).as("step %d", step).isEqualTo(now.keySet());
      held.forEach((key, row) -> assertThat(now.get(key)).contains(row));
      assertThat(badRows().duplicateKeys())
          .isEqualTo(now.values().stream().filter(rows -> rows.size() > 1).count());
      Set<String> sent = new HashSet<>();
      for (SeenRecord record : commits == 1 ? records : List.<SeenRecord>of()) {
        String key = text(record.key());
        assertThat(sent.add(key)).as("step %d sends a key once", step).isTrue();
        assertThat(now.get(key)).as("step %d sends only changes", step).isNotEqualTo(last.get(key));
      }
      last = now;
    }
  }

  private void change(Random random, int version) {
    List<DataFile> files = table.files();
    DataFile file = files.isEmpty() ? null : files.get(random.nextInt(files.size()));
    String[] rows =
        Stream.generate(() -> random.nextInt(25) + "=n" + random.nextInt(3))
            .limit(1 + random.nextInt(4))
            .toArray(String[]::new);
    List<Snapshot> snapshots =
        StreamSupport.stream(table.table().snapshots().spliterator(), false).toList();
    switch (file == null ? 0 : random.nextInt(version == 1 ? 8 : 11)) {
      case 0, 1, 2 -> append(rows);
      case 3 -> rewrite(file, rows);
      case 4 -> table.deleteByRewriting(row -> random.nextInt(5) == 0);
      case 5 -> table.compact();
      case 6 -> table.expire();
      case 7 ->
          table
              .table()
              .manageSnapshots()
              .setCurrentSnapshot(snapshots.get(random.nextInt(snapshots.size())).snapshotId())
              .commit();
      case 8 -> table.deleteEqual("id", random.nextLong(25));
      default -> {
        // A file may have only one deletion vector.
        if (version == 2
            || table.table().currentSnapshot().deleteManifests(table.table().io()).isEmpty()) {
          table.deletePosition(file, random.nextLong(file.recordCount()));
        }
      }
    }
  }

  private Map<String, List<String>> rowsByKey() {
    return StreamSupport.stream(IcebergGenerics.read(table.table()).build().spliterator(), false)
        .map(row -> row.getField("id") + "=" + row.getField("name"))
        .sorted()
        .collect(groupingBy(row -> row.split("=", -1)[0], mapping(row -> row, toList())));
  }

  @Test
  void commitsThatNobodyWatchedComeOneByOne() {
    create();
    DataFile first = append("1=a", "2=b", "3=c");
    append("4=d");
    assertThat(poll()).containsExactly("1=a", "2=b", "3=c", "4=d");
    long start = table.table().currentSnapshot().snapshotId();
    restart();

    DataFile second = rewrite(first, "1=a", "2=B", "3=c");
    table.deletePosition(second, 0);
    table.deleteEqual("id", 4L);
    table.compact();
    table.table().manageSnapshots().rollbackTo(start).commit();
    append("5=e");

    List<String> records = poll();
    assertThat(records.subList(0, 3)).containsExactly("2=B", "1=null", "4=null");
    assertThat(records.subList(3, 6)).containsExactlyInAnyOrder("1=a", "2=b", "4=d");
    assertThat(records.subList(6, records.size())).containsExactly("5=e");
  }

  @Test
  void theStatesInsideATransactionAreNotSent() {
    create();
    DataFile first = append("1=a", "2=b");
    poll();
    Transaction both = table.table().newTransaction();
    both.newDelete().deleteFile(first).commit();
    both.newAppend().appendFile(table.write(rows("1=a", "2=B")).get(0)).commit();
    both.commitTransaction();

    assertThat(poll()).containsExactly("2=B");
  }

  @Test
  void expiredCommitsGiveTheDifferenceOfTheStates() {
    create();
    DataFile first = append("1=a", "2=b", "3=c");
    poll();
    restart();
    rewrite(rewrite(first, "1=x", "2=x"), "1=a", "2=B", "4=d");
    table.expire();

    assertThat(poll()).containsExactly("3=null", "2=B", "4=d");
  }

  @Test
  void aSnapshotThatHasLostItsFilesIsPassedOver() {
    create();
    DataFile first = append("1=a", "2=b");
    poll();
    rewrite(first, "1=A");
    table.table().io().deleteFile(first.location());

    assertThat(poll()).containsExactly("2=null", "1=A");
  }

  @Test
  void oneUpdatedRowReadsOnlyTheFilesThatItsCommitTouched(@TempDir Path parent) throws IOException {
    Path folder = Files.createDirectory(parent.resolve("data"));
    create("id long, name string", Map.of(TableProperties.DEFAULT_FILE_FORMAT, "avro"));
    List<DataFile> files = new ArrayList<>();
    for (long id = 0; id < 2000; id += 2) {
      files.add(quicklyWritten(folder.resolve(id + ".avro"), id));
    }
    AppendFiles all = table.table().newAppend();
    files.forEach(all::appendFile);
    all.commit();
    assertThat(poll()).hasSize(2000);
    restart();
    lake.faults.resetCounts();

    DataFile copy = rewrite(files.get(7), "14=a", "15=B");
    assertThat(poll()).containsExactly("15=B");
    assertThat(openedRows())
        .containsExactly(files.get(7).location(), copy.location(), copy.location());

    table.deletePosition(files.get(8), 0);
    assertThat(poll()).containsExactly("16=null");
    assertThat(openedRows()).containsOnly(files.get(8).location());
  }

  /** Writes two rows. Iceberg's own writer would take seconds for a thousand files. */
  private DataFile quicklyWritten(Path path, long firstId) throws IOException {
    var schema = AvroSchemaUtil.convert(table.table().schema(), "row");
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      writer.create(schema, Files.newOutputStream(path));
      writer.append(new GenericRecordBuilder(schema).set("id", firstId).set("name", "a").build());
      writer.append(
          new GenericRecordBuilder(schema).set("id", firstId + 1).set("name", "b").build());
    }
    return DataFiles.builder(table.table().spec())
        .withPath(path.toString())
        .withFileSizeInBytes(Files.size(path))
        .withRecordCount(2)
        .build();
  }

  /** Lists the source's data files that were opened since the last call, with repeats. */
  private List<String> openedRows() {
    List<String> opened =
        lake.faults.opened(".avro").stream().filter(file -> file.contains("/data/")).toList();
    lake.faults.resetCounts();
    return opened;
  }

  @Test
  void theNewestDuplicateIsSentAndTheOthersOutliveIt() {
    create();
    append("1=old", "2=same", "2=same");
    DataFile second = append("1=new");
    assertThat(poll()).containsExactly("2=same", "1=new");
    assertThat(badRows()).isEqualTo(new BadRows(2, 0, 0, ""));

    append("1=newest");
    assertThat(poll()).containsExactly("1=newest");
    table.deletePosition(second, 0);
    assertThat(poll()).isEmpty();
    table.compact();
    table.expire();
    restart();
    assertThat(poll()).isEmpty();

    rewrite(table.files().get(0), "1=old", "2=same");
    assertThat(poll()).containsExactly("1=old");
    assertThat(badRows()).isEqualTo(BadRows.NONE);
  }

  @Test
  void rowsWithoutAKeyAreCountedAndRemoveNothing() {
    create();
    append("1=a");
    DataFile keyless = append("=x", "=y");
    assertThat(poll()).containsExactly("1=a");
    assertThat(badRows().keyless()).isEqualTo(2);

    rewrite(keyless, "=y");
    assertThat(poll()).isEmpty();
    assertThat(badRows().keyless()).isEqualTo(1);
  }

  @Test
  void aRowThatCannotBeEncodedRemovesOnlyItsOwnKey() {
    create();
    append("1=a", "2=b");
    poll();
    Schema bytes = TestSchemas.of("id long, name binary");
    Record notText =
        GenericRecord.create(bytes).copy("id", 1L, "name", ByteBuffer.wrap(new byte[] {-1}));
    DataFile broken = table.write(bytes, List.of(notText)).get(0);
    table.table().newAppend().appendFile(broken).commit();

    assertThat(poll()).containsExactly("1=null");
    assertThat(consumed.get(2).headers())
        .extracting(Header::key)
        .containsExactly("thaw.unencodable");
    assertThat(badRows().unencodable()).isOne();
    table.table().newDelete().deleteFile(broken).commit();
    assertThat(poll()).containsExactly("1=a");
    assertThat(badRows()).isEqualTo(BadRows.NONE);
  }

  @Test
  void aSchemaChangeSendsOnlyTheRowsThatLookDifferent() {
    create("id int, name string", format(3));
    table.append(List.of(row("id", 1, "name", "a"), row("id", 2)));
    poll();

    table.table().updateSchema().addColumn("n", Types.IntegerType.get()).commit();
    table.compact();
    table.table().updateSchema().updateColumn("id", Types.LongType.get()).commit();
    assertThat(poll()).isEmpty();

    table.table().updateSchema().renameColumn("name", "title").commit();
    assertThat(poll()).containsExactly("1={\"id\":1,\"title\":\"a\",\"n\":null}");
    table.table().updateSchema().deleteColumn("title").commit();
    assertThat(poll()).containsExactly("1={\"id\":1,\"n\":null}");
    table.table().updateSchema().addColumn("d", Types.IntegerType.get(), Literal.of(7)).commit();
    assertThat(poll()).hasSize(2).allMatch(record -> record.endsWith("\"d\":7}"));
  }

  @Test
  void aRowThatLeavesTheConditionGetsATombstone() {
    create();
    changes = Optional.of(new ChangeSettings(List.of("id"), Optional.of("name LIKE 'in%'")));
    DataFile first = append("1=in", "2=out", "3=out", "4=out");
    assertThat(poll()).containsExactly("1=in");

    rewrite(first, "1=out", "2=in", "3=outer");
    assertThat(poll()).containsExactly("1=null", "2=in");
  }

  @Test
  void aBranchIsFollowedAlone() {
    create();
    append("1=a");
    table.table().manageSnapshots().createBranch("next").commit();
    asOf = Optional.of(new AsOf.Ref("next", false));
    poll();

    append("2=main");
    DataFile file = table.write(rows("3=c")).get(0);
    table.table().newAppend().appendFile(file).toBranch("next").commit();
    table.table().newDelete().deleteFile(file).toBranch("next").commit();
    assertThat(poll()).containsExactly("3=c", "3=null");
  }

  /** PyIceberg overwrites in this way, and logs both snapshots as Java does only on a branch. */
  @Test
  void aStateInsideATransactionIsNotSent() {
    create();
    DataFile old = append("1=a", "2=b");
    table.table().manageSnapshots().createBranch("next").commit();
    asOf = Optional.of(new AsOf.Ref("next", false));
    poll();

    DataFile added = table.write(rows("1=a", "2=c")).get(0);
    Transaction overwrite = table.table().newTransaction();
    overwrite.newDelete().deleteFile(old).toBranch("next").commit();
    overwrite.newAppend().appendFile(added).toBranch("next").commit();
    overwrite.commitTransaction();
    assertThat(poll()).containsExactly("2=c");
  }

  @Test
  void aTagSendsNoStateThatItNeverHad() {
    create();
    append("1=a");
    table.table().manageSnapshots().createTag("published", currentSnapshot()).commit();
    asOf = Optional.of(new AsOf.Ref("published", true));
    poll();

    rewrite(append("2=draft"), "2=final");
    table.table().manageSnapshots().replaceTag("published", currentSnapshot()).commit();
    assertThat(poll()).containsExactly("2=final");
  }

  private long currentSnapshot() {
    return table.table().currentSnapshot().snapshotId();
  }

  @Test
  void aTableThatIsReplacedWithAnotherTypeIsComparedAsAWhole() {
    create();
    append("1=7");
    poll();

    Transaction replace =
        lake.catalog.buildTable(tableId, TestSchemas.of("id long, name long")).replaceTransaction();
    new LakeTable(replace.table()).append(List.of(row("id", 1L, "name", 7L)));
    replace.commitTransaction();
    assertThat(poll()).containsExactly("1={\"id\":1,\"name\":7}");
  }

  @Test
  void textThatIsNotUtf8MeetsNoConditionAndHoldsNoOtherRowUp() {
    create();
    changes = Optional.of(new ChangeSettings(List.of("id"), Optional.of("name <> 'x'")));
    Schema raw = TestSchemas.of("id long, name binary");
    Record broken =
        GenericRecord.create(raw).copy("id", 1L, "name", ByteBuffer.wrap(new byte[] {-1}));
    table.table().newAppend().appendFile(table.write(raw, List.of(broken)).get(0)).commit();
    append("2=b");

    assertThat(poll()).containsExactly("2=b");
  }

  @Test
  void aRecordHasItsRowsTimeOrElseItsCommits() {
    create("id long, at timestamptz", Map.of());
    layout =
        new LayoutSettings(Optional.empty(), Map.of(KafkaColumn.TIMESTAMP, "at"), Optional.empty());
    OffsetDateTime at = OffsetDateTime.parse("1970-01-01T00:00:05Z");
    table.append(List.of(row("id", 1L, "at", at), row("id", 2L)));
    long appended = table.table().currentSnapshot().timestampMillis();
    poll();
    table.deleteEqual("id", 1L);
    poll();

    assertThat(consumed)
        .extracting(SeenRecord::timestamp)
        .containsExactly(5000L, appended, table.table().currentSnapshot().timestampMillis());
  }

  @Test
  void theKeyDefaultsToTheIdentifierFields() {
    create();
    changes = Optional.of(new ChangeSettings(List.of(), Optional.empty()));
    append("1=a");
    assertRefused("has no identifier fields");
    assertThat(lake.catalog.tableExists(CHANGELOG)).isFalse();

    table
        .table()
        .updateSchema()
        .allowIncompatibleChanges()
        .requireColumn("id")
        .requireColumn("name")
        .setIdentifierFields("name", "id")
        .commit();
    assertThat(poll()).containsExactly("{\"id\":1,\"name\":\"a\"}=a");
  }

  @Test
  void aTableThatIsCreatedAgainGivesItsDifferenceFromTheOld() {
    create();
    append("1=a", "2=b");
    poll();
    lake.catalog.dropTable(Lake.ID);
    create();
    append("2=b", "3=c");
    restart();

    assertThat(poll()).containsExactly("1=null", "3=c");
  }
}
