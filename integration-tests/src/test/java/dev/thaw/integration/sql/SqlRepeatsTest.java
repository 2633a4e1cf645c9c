package dev.thaw.integration.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * merged has each record once, whatever another writer committed twice. Each copy of a record has a
 * value of its own here, so that the tests see which one stays.
 */
class SqlRepeatsTest extends SqlFixture {
  private static final int OFFSETS = 60;
  private static final String[] COLUMNS = {"partition", "offset", "value"};

  private TestTopic topic;
  private LakeTable table;
  private int copies;

  @ParameterizedTest(name = "format version {0}")
  @ValueSource(strings = {"2", "3"})
  void eachKindOfRepeatIsHiddenAndReplayAgrees(String version) {
    create(Map.of("format-version", version), UnaryOperator.identity());
    commit(0, 0, 1, 2);
    commit(0, 2, 3);
    commitAgain(commit(0, 4, 5));
    // Its statistics are those of a file with each offset once.
    commit(0, 8, 6, 6);
    commit(0, 10, 11, 12);
    table.deletePosition(commit(0, 11, 12, 13), 0);
    DataFile twice = commit(0, 14, 15);
    commitAgain(twice);
    table.deletePosition(twice, 0);
    table.append(
        List.of(row(0, 20), row(1, 20), row("other", 0, 21), row(0, 20), row(0, 21), row(1, 20)));
    start();

    assertThat(merged())
        .containsExactlyInAnyOrder(
            "0 0 copy0",
            "0 1 copy1",
            "0 2 copy3",
            "0 3 copy4",
            "0 4 copy5",
            "0 5 copy6",
            "0 6 copy8",
            "0 8 copy7",
            "0 10 copy10",
            "0 11 copy11",
            "0 12 copy14",
            "0 13 copy15",
            "0 15 copy17",
            "0 20 copy18",
            "0 21 copy22",
            "1 20 copy19")
        .isEqualTo(replayed());
    assertThat(Engine.select(engine.load("coldset", topic), COLUMNS)).isEqualTo(real()).hasSize(24);

    thaw.faults.resetCounts();
    assertThat(writesOf(() -> engine.load("merged", topic))).isEmpty();
    assertThat(thaw.faults.opened(".parquet")).isEmpty();
    DataFile next = commit(0, 30, 31);
    thaw.faults.resetCounts();
    engine.load("merged", topic);
    assertThat(thaw.faults.opened(".parquet")).containsOnly(next.location());
  }

  @Test
  void aRangeThatWasCommittedTwiceShowsOnce() {
    create(Map.of(), spec -> spec.identity("topic"));
    topic.skip(1000 - OFFSETS);
    commit(0, LongStream.range(0, 500).toArray());
    commit(0, LongStream.range(400, 1000).toArray());
    start();

    assertThat(real()).hasSize(1100);
    assertThat(places(merged()))
        .filteredOn(place -> place.startsWith("0 "))
        .hasSize(1000)
        .doesNotHaveDuplicates();
  }

  @Test
  void aTableWithoutRepeatsNeedsNoScratchRowsAndTooManyRepeatsAreRefused() {
    create(Map.of("format-version", "1"), spec -> spec.identity("topic"));
    commit(0, 0, 2, 4);
    commit(0, 1, 3, 5);
    thaw.with("sql: {max-hot-records: 1}");
    start();
    assertThat(merged()).hasSize(6);
    assertThat(thaw.folder.resolve("warehouse/thaw.scratch/rows")).doesNotExist();

    // A file that is all repeats needs no deletes, so it does not count.
    commit(0, 10, 11, 12);
    commitAgain(commit(0, 10, 11, 12));
    assertThat(merged()).hasSize(9);

    commit(0, 20, 20, 20);
    assertThatThrownBy(this::merged)
        .isInstanceOf(BadRequestException.class)
        .hasMessageContainingAll("repeats", "rewrite its files", "sql.max-hot-records");
  }

  @Test
  @Tag("external")
  void aFileThatIsCommittedAgainBringsBackItsDeletedRows() {
    create(Map.of(), UnaryOperator.identity());
    DataFile file = commit(0, 0, 1, 2);
    table.deletePosition(file, 0);
    table.deleteEqual("offset", 1L);
    table.table().updateProperties().set(TableProperties.MANIFEST_MIN_MERGE_COUNT, "1").commit();
    commitAgain(file);
    commitAgain(file);
    table.deleteEqual("offset", 2L);
    start();

    assertThat(merged()).containsExactly("0 0 copy0", "0 1 copy1").isEqualTo(replayed());
    assertThat(engine.load("merged", topic).currentSnapshot().summary())
        .as("Iceberg counts the entries of one manifest as one, and engines trust the total")
        .doesNotContainKey(SnapshotSummary.TOTAL_RECORDS_PROP);
  }

  @Test
  void rowsThatWereInsertedAgainIntoThawsOwnTableShowOnceAlsoAfterItsRewrite() throws IOException {
    topic = kafka.newTopic("own", 1).append(4);
    List<SeenRecord> all = topic.read();
    thaw.topic(topic, TestThaw.TRIM).archive();
    start();
    thaw.faults.resetCounts();
    Table merged = engine.load("merged", topic);
    assertThat(thaw.faults.opened(".parquet")).isEmpty();

    table = new LakeTable(thaw.table(topic));
    DataFile inserted = insertAgain(1);
    merged.refresh();
    assertThat(Engine.rows(table.table())).hasSize(5);
    assertThat(Engine.records(merged)).isEqualTo(all);

    Path from = Path.of(URI.create(inserted.location()));
    Path renamed =
        Files.copy(from, from.resolveSibling(FileNames.of(table.table()).next("a.parquet")));
    table
        .table()
        .newRewrite()
        .deleteFile(inserted)
        .addFile(
            DataFiles.builder(table.table().spec())
                .copy(inserted)
                .withPath("file://" + renamed)
                .build())
        .commit();
    merged.refresh();
    assertThat(Engine.records(merged)).isEqualTo(all);
  }

  @Test
  void aRepeatThatThawHasCompactedShowsOnceThoughGapsLeaveRoomForIt() {
    topic = kafka.newTopic("own", 1).transaction(true, "a", "b").transaction(true, "c", "d");
    thaw.topic(topic, "archive: {}").archive();
    table = new LakeTable(thaw.table(topic));
    insertAgain(1);
    table.compact();
    while (!table.files().stream()
        .allMatch(file -> FileNames.name(file.location()).startsWith("thaw-"))) {
      assertThat(table.files()).as("files that wait for a compaction").hasSizeLessThan(20);
      topic.append(1);
      thaw.archive();
      table.table().refresh();
    }
    start();

    assertThat(Engine.select(engine.load("merged", topic), "kafka_offset"))
        .doesNotHaveDuplicates()
        .hasSize(Engine.rows(table.table()).size() - 1);
  }

  @Test
  @Tag("external")
  void ofTwoRowGroupsThatHaveAnOffsetTheFirstIsServed() {
    create(
        Map.of(
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "1",
            TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, "3",
            TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT, "3"),
        spec -> spec.identity("topic"));
    assertThat(commit(0, 0, 1, 2, 2, 3, 4).splitOffsets()).hasSize(2);
    start();

    assertThat(merged()).contains("0 2 copy2").hasSize(5).isEqualTo(replayed());
  }

  /** With many commits, files overlap so deeply that replay merges them another way. */
  @Tag("external")
  @ParameterizedTest(name = "seed {0}, format version {1}, {2}, {3} commits")
  @CsvSource({
    "1, 1, avro, 8",
    "2, 2, parquet, 12",
    "3, 3, parquet, 12",
    "4, 2, orc, 10",
    "5, 3, avro, 10",
    "6, 1, parquet, 30",
    "7, 2, parquet, 30"
  })
  void mergedEqualsReplayAfterRandomCommits(long seed, int version, String format, int commits) {
    Random random = new Random(seed);
    create(
        Map.of("format-version", String.valueOf(version), "write.format.default", format),
        spec -> seed % 3 == 0 ? spec.identity("partition") : spec);
    Set<String> deletedFrom = new HashSet<>();
    for (int round = 0; round < 3; round++) {
      for (int i = 0; i < commits / 2; i++) {
        commitAtRandom(random, version, deletedFrom);
      }
      if (round == 0) {
        start();
      }
      List<String> merged = merged();
      assertThat(merged).isSubsetOf(real());
      assertThat(places(merged)).isEqualTo(places(real()).stream().distinct().toList());
    }
    assertThat(merged()).isEqualTo(replayed()).hasSizeLessThan(real().size());
  }

  private void commitAtRandom(Random random, int version, Set<String> deletedFrom) {
    int from = random.nextInt(OFFSETS - 30);
    boolean mixed = random.nextBoolean();
    List<Map<String, Object>> rows = new ArrayList<>();
    for (int i = random.nextInt(12); i >= 0; i--) {
      rows.add(
          row(
              mixed && random.nextInt(5) == 0 ? "other" : topic.name(),
              mixed ? random.nextInt(2) : 0,
              from + random.nextInt(30)));
    }
    DataFile file = table.append(rows).get(0);
    if (random.nextInt(4) == 0) {
      commitAgain(file);
    }
    List<DataFile> files = table.files();
    DataFile doomed = files.get(random.nextInt(files.size()));
    if (version > 1 && random.nextInt(3) == 0 && deletedFrom.add(doomed.location())) {
      table.deletePosition(doomed, random.nextLong(doomed.recordCount()));
    }
  }

  /** The table is all that is left of the topic. */
  private void create(
      Map<String, String> properties, UnaryOperator<PartitionSpec.Builder> partitioning) {
    topic = kafka.newTopic("twice", 2).skip(OFFSETS);
    table =
        LakeTable.create(
            thaw.newCatalog(), "lake.events", SparkRows.SCHEMA, partitioning, properties);
    thaw.topic(topic, "table: lake.events");
  }

  private DataFile commit(int partition, long... offsets) {
    return table.append(LongStream.of(offsets).mapToObj(at -> row(partition, at)).toList()).get(0);
  }

  private DataFile insertAgain(int position) {
    Record again = Engine.rows(table.table()).get(position);
    Map<String, Object> row = new HashMap<>();
    again.struct().fields().forEach(field -> row.put(field.name(), again.getField(field.name())));
    return table.append(List.of(row)).get(0);
  }

  private void commitAgain(DataFile file) {
    table.table().newAppend().appendFile(file).commit();
  }

  private Map<String, Object> row(int partition, long offset) {
    return row(topic.name(), partition, offset);
  }

  private Map<String, Object> row(String name, int partition, long offset) {
    return Map.of(
        "topic", name,
        "partition", partition,
        "offset", offset,
        "value", ByteBuffer.wrap(("copy" + copies++).getBytes(UTF_8)));
  }

  private List<String> merged() {
    return Engine.select(engine.load("merged", topic), COLUMNS);
  }

  private List<String> real() {
    String prefix = topic.name() + " ";
    return Engine.select(table.table(), "topic", "partition", "offset", "value").stream()
        .filter(row -> row.startsWith(prefix))
        .map(row -> row.substring(prefix.length()))
        .toList();
  }

  private List<String> replayed() {
    return thaw.read(topic).stream()
        .map(seen -> seen.partition() + " " + seen.offset() + " " + Utils.utf8(seen.value()))
        .sorted()
        .toList();
  }

  private static List<String> places(List<String> rows) {
    return rows.stream().map(row -> row.substring(0, row.lastIndexOf(' '))).toList();
  }
}
