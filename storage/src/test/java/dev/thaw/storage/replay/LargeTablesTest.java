package dev.thaw.storage.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.storage.Lake;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableProperties;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other writers' tables with many files that mix partitions. Requests are counted, never time. */
@Tag("external")
class LargeTablesTest {
  private static final TableBinding EVENTS = TableBinding.of("events", Lake.ID);
  private static final int PARTITIONS = 4;
  private static final int FILES = 100;

  /** Each file has this many offsets of partition 0. */
  private static final int EACH = 10;

  private final List<DataFile> files = new ArrayList<>();
  private final List<SeenRecord> records = new ArrayList<>();
  private Lake lake;
  private Path folder;
  private LakeTable table;

  @BeforeEach
  void open(@TempDir Path temporary) {
    folder = temporary;
    lake = new Lake(folder);
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @Test
  void aFirstRecordOpensOnlyTheFilesNearItAndAtTheEdges() {
    write(Map.of(), 0);

    assertThat(TestTable.replay(lake.view(), 2, 505, 506, 1)).containsExactly(record(2, 505));

    assertThat(Set.copyOf(lake.faults.opened(".parquet"))).hasSizeBetween(3, 20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"full", "none"})
  void aRestartOrAnotherReplicaReusesWhatWasLearnt(String statistics) {
    write(Map.of(TableProperties.DEFAULT_WRITE_METRICS_MODE, statistics), 0);
    firstStart();

    assertThat(TestTable.replay(lake.view(), 0, 0, 1, 1)).containsExactly(record(0, 0));

    assertThat(lake.faults.opened(".parquet")).containsOnly(files.get(0).location());
    assertThat(lake.faults.opened(".avro")).as("the list, and one manifest of five").hasSize(2);
    assertThat(storedPlans())
        .noneMatch(plan -> plan.startsWith(table.table().location().replace("file://", "")));
  }

  @Test
  void surveysOutliveAMergeOfManifests() {
    write(Map.of(TableProperties.DEFAULT_WRITE_METRICS_MODE, "none"), 0);
    firstStart();
    table.table().rewriteManifests().clusterBy(file -> 0).commit();

    ReplaySnapshot view = lake.view();

    assertThat(lake.faults.opened(".parquet")).isEmpty();
    assertThat(Lake.replay(view)).isEqualTo(records);
  }

  @ParameterizedTest
  @ValueSource(strings = {"flipped", "cut", "swapped", "gone"})
  void damagedPlansAreMadeAgain(String damage) throws IOException {
    write(Map.of(TableProperties.DEFAULT_WRITE_METRICS_MODE, "none"), 0);
    firstStart();
    List<Path> plans = storedPlans();
    byte[] earlier = Files.readAllBytes(plans.get(plans.size() - 1));
    for (Path plan : plans) {
      byte[] bytes = Files.readAllBytes(plan);
      switch (damage) {
        case "flipped" -> {
          bytes[bytes.length / 2] ^= 4;
          Files.write(plan, bytes);
        }
        case "cut" -> Files.write(plan, Arrays.copyOf(bytes, bytes.length - 3));
        case "swapped" -> Files.write(plan, earlier);
        default -> Files.delete(plan);
      }
      earlier = bytes;
    }

    ReplayService second = lake.history();
    ReplaySnapshot view = Lake.view(second, EVENTS);

    assertThat(Set.copyOf(lake.faults.opened(".parquet"))).hasSize(FILES);
    assertThat(Lake.replay(view)).isEqualTo(records);
    second.close();
    lake.faults.resetCounts();
    lake.view();
    assertThat(lake.faults.opened(".parquet")).as("they were stored again").isEmpty();
  }

  @Test
  void theTableOutranksAStalePlan() {
    write(Map.of(), 0);
    firstStart();
    table.table().newDelete().deleteFile(files.get(0)).deleteFile(files.get(FILES - 1)).commit();

    ReplaySnapshot view = lake.view();

    assertThat(view.coverage(1)).contains(OffsetCoverage.of(new Range(EACH, (FILES - 1) * EACH)));
    assertThat(Lake.replay(view))
        .isEqualTo(
            records.stream()
                .filter(one -> one.offset() >= EACH && one.offset() < (FILES - 1) * EACH)
                .toList());
  }

  @Test
  void aFolderThatTakesNoPlansCostsNoRecord() throws IOException {
    write(Map.of(), 0);
    Files.writeString(folder.resolve("thaw.plans"), "not a folder");

    assertThat(Lake.replay(lake.view())).isEqualTo(records);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 50, FILES - 1})
  void aMissingFileBlocksOnlyItsOwnOffsetsUntilItIsBack(int missing) throws IOException {
    write(Map.of(), 0);
    Path file = TestTable.path(files.get(missing));
    Path away = Files.move(file, folder.resolve("away"));
    long from = (long) missing * EACH;
    long end = FILES * EACH;
    ReplayService history = lake.history();
    ReplaySnapshot view = Lake.view(history, EVENTS);

    assertThat(view.coverage(1)).contains(OffsetCoverage.of(new Range(0, end)));
    for (long offset : List.of(from, from + EACH - 1)) {
      assertThatThrownBy(() -> view.read(1, offset, end, 1).join())
          .hasMessageContaining(file.toString());
    }
    assertThat(TestTable.replay(view, 1, 0, from, 1 << 20)).hasSize((int) from);
    assertThat(TestTable.replay(view, 1, from + EACH, end, 1 << 20))
        .hasSize((int) (end - from - EACH));

    assertThat(TestTable.replay(view, 1, end, end + 50, 1)).as("beyond every file").isEmpty();
    if (missing == 0) {
      assertThatThrownBy(() -> view.requireProvenStart(1)).hasMessageContaining(file.toString());
    }

    Files.move(away, file);
    ReplaySnapshot later = Lake.view(history, EVENTS).requireProvenStart(1);
    assertThat(Lake.replay(later)).isEqualTo(records);
    assertThat(later.hasProvenEnd(1)).isTrue();
  }

  @Test
  void filesOfOtherPartitionsNeitherLowerAStartNorAreLoadedAtEachRefresh() {
    table = lake.create(SparkRows.SCHEMA, spec -> spec, Map.of());
    for (int commit = 0; commit < 4; commit++) {
      AppendFiles append = table.table().newFastAppend();
      for (int file = 40 * commit; file < 40 * commit + 40; file++) {
        // Partition 1 is quiet, so that its end takes more surveys than the first load has.
        append.appendFile(
            table
                .write(SparkRows.of("events", List.of(record(0, 10L * file), record(1, file))))
                .get(0));
      }
      append.appendFile(
          table
              .write(
                  SparkRows.of(
                      "events", List.of(record(2, 4000 + commit), record(3, 4000 + commit))))
              .get(0));
      append.commit();
    }
    ReplayService history = lake.history();
    TableLoader loader = history.track(EVENTS);
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .until(() -> loader.lastLoaded().isPresent());

    assertThat(loader.lastLoaded().orElseThrow().coverage(2).orElseThrow().start()).isEqualTo(4000);

    await().until(() -> loader.lastLoaded().orElseThrow().hasProvenEnd(1));
    history.close();
    lake.faults.resetCounts();
    lake.view();
    assertThat(lake.faults.opened(".avro")).as("the manifest list").hasSize(1);
  }

  @Test
  void aManifestThatIsCutShortIsAnErrorAndLeavesNoPlanBehind() throws IOException {
    write(Map.of(), 0);
    Path manifest =
        Path.of(
            URI.create(
                table.table().currentSnapshot().dataManifests(table.table().io()).get(2).path()));
    byte[] whole = Files.readAllBytes(manifest);
    // Avro ends its header, and each block, with the same sixteen bytes.
    String text = new String(whole, StandardCharsets.ISO_8859_1);
    Files.write(
        manifest, Arrays.copyOf(whole, text.indexOf(text.substring(text.length() - 16)) + 16));

    try (ReplayService first = lake.history()) {
      assertThatThrownBy(() -> Lake.view(first, EVENTS))
          .rootCause()
          .hasMessageContaining("cut short");
    }

    Files.write(manifest, whole);
    assertThat(Lake.replay(lake.view())).isEqualTo(records);
  }

  @Test
  void whilePartitionsEndFarApartNoReadPassesAnUnprovenEnd() {
    write(Map.of(), 3);
    TableLoader loader = lake.history().track(EVENTS);
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .until(() -> loader.lastLoaded().isPresent());
    ReplaySnapshot first = loader.lastLoaded().orElseThrow();
    long trueEnd = FILES * (EACH - 9);
    long bound = first.coverage(3).orElseThrow().end();

    assertThat(bound).isGreaterThan(trueEnd);
    ColdBatches last = first.read(3, trueEnd - 1, bound, 1 << 20).join();
    last.batches().release();
    assertThat(last.nextOffset()).isEqualTo(trueEnd);
    assertThatThrownBy(() -> first.read(3, trueEnd, bound, 1).join())
        .hasMessageContaining("not known yet");

    await().until(() -> loader.lastLoaded().orElseThrow().hasProvenEnd(3));
    assertThat(Lake.replay(loader.lastLoaded().orElseThrow())).isEqualTo(records);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void aDeleteCostsARefreshNoManifestAndAReadOnlyItsOwn(String version) {
    write(Map.of(TableProperties.FORMAT_VERSION, version), 0);
    ReplayService history = lake.history();
    Lake.replay(Lake.view(history, EVENTS));
    table.deletePosition(files.get(50), 1);
    lake.faults.resetCounts();

    ReplaySnapshot view = Lake.view(history, EVENTS);

    assertThat(lake.faults.opened(".avro")).as("the manifest list").hasSize(1);
    records.remove(record(0, 501));
    assertThat(Lake.replay(view)).isEqualTo(records);
    assertThat(lake.faults.opened(".avro")).as("and the manifest of the delete").hasSize(2);
  }

  private void firstStart() {
    try (ReplayService first = lake.history()) {
      Lake.replay(Lake.view(first, EVENTS));
    }
    lake.faults.resetCounts();
  }

  private List<Path> storedPlans() {
    try (Stream<Path> all = Files.walk(folder.resolve("thaw.plans"))) {
      return all.filter(Files::isRegularFile).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Each partition has {@code skew} fewer records in a file than the one before it. */
  private void write(Map<String, String> properties, int skew) {
    table = lake.create(SparkRows.SCHEMA, spec -> spec, properties);
    for (int commit = 0; commit < 5; commit++) {
      AppendFiles append = table.table().newAppend();
      for (int i = 0; i < FILES / 5; i++) {
        List<SeenRecord> rows = new ArrayList<>();
        for (int partition = 0; partition < PARTITIONS; partition++) {
          int each = EACH - skew * partition;
          for (int row = 0; row < each; row++) {
            rows.add(record(partition, (long) files.size() * each + row));
          }
        }
        records.addAll(rows);
        files.add(table.write(SparkRows.of("events", rows)).get(0));
        append.appendFile(files.get(files.size() - 1));
      }
      append.commit();
    }
    records.sort(Comparator.comparingInt(SeenRecord::partition));
  }

  private static SeenRecord record(int partition, long offset) {
    return new SeenRecord(
        partition,
        offset,
        offset,
        TimestampType.CREATE_TIME,
        null,
        ByteBuffer.wrap((partition + "@" + offset).getBytes(UTF_8)),
        List.of());
  }
}
