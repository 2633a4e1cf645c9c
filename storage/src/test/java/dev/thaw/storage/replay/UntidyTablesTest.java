package dev.thaw.storage.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.Lake;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Other writers' tables as they really are. */
class UntidyTablesTest {
  private static final TableBinding EVENTS = TableBinding.of("events", Lake.ID);

  private final Random random = new Random(11);
  private Lake lake;
  private Path spillFolder;

  @BeforeEach
  void open(@TempDir Path folder) {
    lake = new Lake(folder);
    spillFolder = folder.resolve("spill");
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @ParameterizedTest(name = "{0} v{1}")
  @CsvSource({"parquet,1", "parquet,3", "orc,2", "avro,2"})
  void shuffledRepeatedAndRepartitionedRowsOfSeveralTopicsReplayInOrder(
      String format, int version) {
    List<SeenRecord> records = new ArrayList<>(Lake.records(1, 3, 400));
    LakeTable table =
        lake.create(
            SparkRows.SCHEMA,
            spec -> spec.bucket("offset", 3),
            Map.of(
                TableProperties.DEFAULT_FILE_FORMAT,
                format,
                TableProperties.FORMAT_VERSION,
                "" + version));
    SeenRecord doomed = records.remove(500);
    List<Map<String, Object>> rows = new ArrayList<>(SparkRows.of("events", records));
    rows.addAll(rows.subList(100, 150));
    rows.addAll(SparkRows.of("secrets", Lake.records(2, 4, 200)));
    Collections.shuffle(rows, random);
    table.append(rows.subList(0, 700));
    table.table().updateSpec().addField(Expressions.hour("timestamp")).addField("topic").commit();
    table.append(rows.subList(700, 1400));
    table
        .table()
        .updateProperties()
        .set(TableProperties.DEFAULT_WRITE_METRICS_MODE, "none")
        .commit();
    table.append(rows.subList(1400, rows.size()));
    if (version > 1) {
      table.deletePosition(table.append(SparkRows.of("events", List.of(doomed))).get(0), 0);
    }

    assertThat(Lake.replay(lake.view())).isEqualTo(records);
  }

  @Test
  void filesThatAllOverlapAreEachReadOnceForAllPartitions() {
    List<SeenRecord> records = Lake.records(3, 3, 12_000);
    LakeTable table = shuffledInto(60, records);
    ReplaySnapshot view =
        Lake.view(
            lake.history(8 << 20, 1 << 30, ContentsReaderFactory.readOnly(Optional.empty())),
            EVENTS);
    lake.faults.resetCounts();

    assertThat(Lake.replay(view)).isEqualTo(records);

    long stored = table.files().stream().mapToLong(DataFile::fileSizeInBytes).sum();
    assertThat(lake.faults.dataBytes()).isBetween(stored * 9 / 10, stored * 11 / 10);
    for (int i = 0; i < 20; i++) {
      SeenRecord wanted = records.get(random.nextInt(12_000));
      assertThat(TestTable.replay(view, wanted.offset(), wanted.offset() + 1, 1))
          .containsExactly(wanted);
      assertThat(
              view.offsetForTime(0, wanted.timestamp(), 0, Long.MAX_VALUE)
                  .join()
                  .map(OffsetAndTimestamp::offset))
          .contains(wanted.offset());
    }
  }

  @Test
  void aTableLargerThanTheSpillFolderReplaysWhereFewFilesOverlap() {
    List<SeenRecord> records = Lake.records(4, 1, 30_000);
    LakeTable table = lake.create(SparkRows.SCHEMA, spec -> spec.hour("timestamp"), Map.of());
    List<SeenRecord> shuffled = new ArrayList<>(records);
    Collections.shuffle(shuffled, random);
    table.append(SparkRows.of("events", shuffled));
    ReplaySnapshot view =
        Lake.view(
            lake.history(4 << 20, 3 << 20, ContentsReaderFactory.readOnly(Optional.empty())),
            EVENTS);

    assertThat(Lake.replay(view)).isEqualTo(records);
    assertThat(Lake.replay(view)).as("after its first copies were dropped").isEqualTo(records);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void oldSpillFilesAreClosedAndMadeAgainWhenNeeded() {
    List<SeenRecord> records = Lake.records(5, 1, 12_000);
    shuffledInto(20, records);
    ReplayService history =
        lake.history(4 << 20, 1 << 30, ContentsReaderFactory.readOnly(Optional.empty()));
    ReplaySnapshot view = Lake.view(history, EVENTS);
    assertThat(Lake.replay(view)).isEqualTo(records);
    long open = openSpillFiles();

    history.dropSpilled(Duration.ofHours(1));
    assertThat(openSpillFiles()).isEqualTo(open).isPositive();
    history.dropSpilled(Duration.ZERO);
    assertThat(openSpillFiles()).isZero();
    assertThat(Lake.replay(view)).isEqualTo(records);
  }

  @Test
  void overlappingFilesLargerThanTheSpillFolderNameTheSetting() {
    shuffledInto(20, Lake.records(5, 1, 12_000));
    ReplaySnapshot view =
        Lake.view(
            lake.history(4 << 20, 1 << 19, ContentsReaderFactory.readOnly(Optional.empty())),
            EVENTS);

    assertThatThrownBy(() -> TestTable.replay(view, 6000, 7000, 1))
        .rootCause()
        .hasMessageContaining("replay.spill-limit");
    lake.faults.resetCounts();
    assertThatThrownBy(() -> TestTable.replay(view, 6000, 7000, 1))
        .rootCause()
        .hasMessageContaining("replay.spill-limit");
    assertThat(lake.faults.dataBytes()).as("a retry does not read them again").isZero();
  }

  @Test
  void aStretchWithoutRowsInTheMiddleOfAMergeIsNotTheEnd() {
    List<SeenRecord> records =
        Lake.records(6, 1, 9000).stream()
            .map(
                r ->
                    new SeenRecord(
                        0,
                        r.offset() + r.offset() / 3000 * 1_000_000,
                        r.timestamp(),
                        r.timestampType(),
                        r.key(),
                        r.value(),
                        r.headers()))
            .toList();
    shuffledInto(40, records);
    ReplaySnapshot view = lake.view();
    long end = records.get(records.size() - 1).offset() + 1;

    assertThat(Lake.replay(view)).isEqualTo(records);
    for (long from = 5000; from < end; from += 200_000) {
      long start = from;
      ColdBatches slice = view.read(0, from, end, 1).join();
      assertThat(
              SeenRecord.parse(0, slice.batches().nioBuffer()).stream()
                  .filter(r -> r.offset() >= start)
                  .findFirst())
          .isEqualTo(records.stream().filter(r -> r.offset() >= start).findFirst());
      slice.batches().release();
    }
  }

  @Test
  void aFileIsSurveyedOnceHoweverOftenTheTableChanges() {
    List<SeenRecord> records = Lake.records(8, 2, 50);
    LakeTable table = shuffledInto(3, records);
    ReplayService history = lake.history();
    assertThat(Lake.view(history, EVENTS).contents().fidelity().filesScanned()).isEqualTo(3);
    lake.faults.resetCounts();

    table.append(SparkRows.of("events", Lake.records(8, 1, 60).subList(50, 60)));

    assertThat(Lake.view(history, EVENTS).coverage(0).orElseThrow().end()).isEqualTo(65);
    assertThat(lake.faults.opened(".parquet")).as("the new file's statistics say all").isEmpty();
  }

  @Test
  void aDeleteFileIsReadOnceForAllTheRowGroupsThatItAppliesTo() {
    List<SeenRecord> records = Lake.records(9, 1, 3000);
    LakeTable table =
        lake.create(
            SparkRows.SCHEMA,
            spec -> spec,
            Map.of(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "30000"));
    table.deletePosition(table.append(SparkRows.of("events", records)).get(0), 0);
    String deletes =
        SnapshotChanges.builderFor(table.table())
            .build()
            .addedDeleteFiles()
            .iterator()
            .next()
            .location();
    ReplaySnapshot view = lake.view();
    TestTable.replay(view, 0, 2, 1);
    lake.faults.resetCounts();

    assertThat(Lake.replay(view)).isEqualTo(records.subList(1, 3000));
    assertThat(lake.faults.opened(deletes)).isEmpty();
  }

  /** They are unlinked, so only the process's descriptors show them. */
  private long openSpillFiles() {
    return Stream.of(new File("/proc/self/fd").listFiles())
        .filter(
            descriptor -> {
              try {
                return Files.readSymbolicLink(descriptor.toPath()).startsWith(spillFolder);
              } catch (IOException closed) {
                return false;
              }
            })
        .count();
  }

  private LakeTable shuffledInto(int files, List<SeenRecord> records) {
    LakeTable table = lake.create(SparkRows.SCHEMA, spec -> spec, Map.of());
    List<SeenRecord> shuffled = new ArrayList<>(records);
    Collections.shuffle(shuffled, random);
    AppendFiles append = table.table().newAppend();
    for (int i = 0; i < files; i++) {
      table
          .write(
              SparkRows.of(
                  "events",
                  shuffled.subList(shuffled.size() * i / files, shuffled.size() * (i + 1) / files)))
          .forEach(append::appendFile);
    }
    append.commit();
    return table;
  }
}
