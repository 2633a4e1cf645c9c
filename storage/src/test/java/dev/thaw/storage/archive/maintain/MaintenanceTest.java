package dev.thaw.storage.archive.maintain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.Settings;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.archive.ArchiveReport;
import dev.thaw.storage.archive.commit.StaleFilesException;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.table.write.PartitionBy;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Compaction, retention, expiry and clean-up on real tables, beside other writers and readers. */
class MaintenanceTest extends ArchiveFixture {
  private static final Duration HOUR_AND_MORE = Duration.ofMinutes(61);
  private static final Settings SHORT_HISTORY =
      KEEP.maintenance(new MaintenanceSettings(Optional.empty(), Duration.ofDays(7), 1));

  @Test
  void compactsSmallFilesInOffsetOrderAndThenRests() {
    topic = kafka.newTopic("compact", 2);
    SeededRecords seeded = new SeededRecords(7);
    topic.send(
        range(0, 300).stream()
            .map(offset -> seeded.next(0, offset))
            .filter(record -> record.timestamp() >= 0)
            .map(record -> record.toProducerRecord(topic.name()))
            .toList());
    smallCommits(40, () -> {});
    List<SeenRecord> before = replay();

    archive(KEEP);

    assertThat(files())
        .hasSizeLessThanOrEqualTo(3)
        .allMatch(file -> file.file().sortOrderId() == table().sortOrder().orderId());
    assertThat(replay()).isEqualTo(before);
    assertThat(offsets(1)).isEqualTo(range(0, 40));
    Snapshot last = table().currentSnapshot();
    archive(KEEP);
    assertThat(table().currentSnapshot()).isEqualTo(last);
  }

  @Test
  void compactionEndsWhereRowsCompressFarBelowTheirEstimate() {
    int fileSize = 64 << 10;
    topic.send(
        range(0, 2000).stream()
            .map(n -> topic.record(0, n, "%2000d".formatted(n).getBytes(ISO_8859_1)))
            .toList());
    archive(KEEP.fileSize(fileSize).withoutMaintenance());
    int before = files().size();
    TableMaintenance maintenance =
        new TableMaintenance(
            open(real), MaintenanceSettings.DEFAULTS, fileSize, Optional.empty(), clock);

    assertThat(Stream.generate(() -> maintenance.step(Set.of(0))).limit(5)).contains(false);
    assertThat(files()).hasSizeLessThan(before / 2);
    assertThat(offsets()).isEqualTo(range(0, 2000));
  }

  @Test
  void twoArchiversThatCompactTheSameFilesRepeatNothing() {
    smallCommits(12, () -> {});
    catalog.aroundNextCommit(
        commit -> {
          archiveWith(real, KEEP);
          commit.run();
        });

    archive(KEEP);

    assertThat(offsets()).isEqualTo(range(0, 12));
    assertThat(files()).hasSize(1);
  }

  @Test
  void aRowDeletedDuringACompactionDoesNotComeBack() {
    smallCommits(12, () -> {});
    catalog.aroundNextCommit(
        commit -> {
          TestTable.deleteOffsets(table(), List.of(3L));
          commit.run();
        });

    archive(KEEP);

    assertThat(offsets()).hasSize(11).doesNotContain(3L);
  }

  @Test
  void aLongCompactionCommitsThoughItsSnapshotHasExpired() {
    smallCommits(12, () -> {});
    catalog.aroundNextCommit(
        commit -> {
          smallCommits(2, () -> {});
          TestTable.expireHistory(table());
          commit.run();
        });

    archive(KEEP);

    assertThat(files()).hasSize(3);
    assertThat(offsets()).isEqualTo(range(0, 14));
  }

  @Test
  void damagedBytesAreNotGivenAFreshChecksum() throws IOException {
    smallCommits(12, () -> {});
    Path victim = TestTable.path(firstFile());
    byte[] bytes = Files.readAllBytes(victim);
    bytes[new String(bytes, ISO_8859_1).indexOf("{\"n\":0}") + 5]++;
    Files.write(victim, bytes);

    assertThatThrownBy(() -> archive(KEEP))
        .hasMessageContaining(victim.toString())
        .rootCause()
        .hasMessageContaining("checksum");
    assertThat(files()).hasSize(12);
  }

  @Test
  void aDamagedFileHoldsUpNoOther() throws IOException {
    topic = kafka.newTopic("damaged", 2);
    smallCommits(12, () -> {});
    Files.write(TestTable.path(open(real).index().files(0).get(0).file()), new byte[0]);
    TableMaintenance maintenance =
        new TableMaintenance(
            open(real), MaintenanceSettings.DEFAULTS, 1 << 20, Optional.empty(), clock);

    assertThatThrownBy(() -> maintenance.step(Set.of(0, 1)))
        .isInstanceOf(DamagedFileException.class);
    assertThat(open(real).index().files(1)).hasSize(1);

    maintenance.finish(Set.of(0, 1));
    assertThat(open(real).index().files(0)).hasSize(2);
  }

  @Test
  void aRewriteThatLosesARaceDoesNotRewriteItsManifestsAgain() {
    smallCommits(12, () -> {});
    List<String> written = new CopyOnWriteArrayList<>();
    catalog.aroundNextCommit(
        commit -> {
          smallCommits(1, () -> {});
          faults.beforeWrite(written::add);
          commit.run();
        });

    new TableMaintenance(
            open(catalog), MaintenanceSettings.DEFAULTS, 1 << 20, Optional.empty(), clock)
        .step(Set.of(0));

    assertThat(files()).hasSize(2);
    // The one manifest is from clearing the entries of the removed files afterwards.
    assertThat(written)
        .filteredOn(location -> location.matches(".*-m\\d+\\.avro"))
        .hasSizeLessThanOrEqualTo(1);
  }

  @Test
  void oldFilesKeepTheirPartitioningWhenTheyAreCompacted() {
    smallCommits(12, () -> {});

    archive(KEEP.partitionBy(new PartitionBy("kafka_offset", "identity")));

    assertThat(files()).hasSize(1);
  }

  @Test
  void aFileThatCannotBeDeletedKeepsNoOtherAndIsTriedAgain() {
    smallCommits(12, () -> {});
    String stuck = TestTable.path(firstFile()).toString();
    archive(SHORT_HISTORY);
    clockAhead = HOUR_AND_MORE;
    faults.beforeWrite(
        location -> {
          if (location.endsWith(stuck)) {
            throw new IllegalStateException("it is locked");
          }
        });

    assertThatThrownBy(() -> archive(SHORT_HISTORY)).hasMessage("it is locked");
    assertThat(stored(".parquet")).hasSize(2);

    faults.heal();
    archive(SHORT_HISTORY);
    assertThat(stored(".parquet")).hasSize(1);
  }

  @Test
  void aReplayOnAnOldViewOutlivesCompactionAndExpiry() {
    smallCommits(12, () -> {});
    try (ReplayService history = history()) {
      ReplaySnapshot old = TestTable.view(history);
      clockAhead = Duration.ofDays(1);

      archive(SHORT_HISTORY);

      assertThat(table().snapshots()).hasSize(1);
      assertThat(TestTable.replay(old, 0, 12, 1 << 20)).isEqualTo(topic.read());
    }

    clockAhead = clockAhead.plus(HOUR_AND_MORE);
    archive(SHORT_HISTORY);
    assertThat(stored(".parquet")).containsExactly(TestTable.path(firstFile()));
    assertThat(stored(".avro"))
        .hasSize(1 + table().currentSnapshot().allManifests(table().io()).size());
    assertThat(stored(".jsonl")).isEmpty();
  }

  @Test
  void keepsTagsAndTheStateBeforeAnotherEnginesChange() {
    smallCommits(2, () -> {});
    long tagged = table().currentSnapshot().snapshotId();
    table().manageSnapshots().createTag("audit", tagged).commit();
    smallCommits(2, () -> {});
    long beforeDelete = table().currentSnapshot().snapshotId();
    TestTable.deleteOffsets(table(), List.of(0L));
    smallCommits(2, () -> {});

    archive(SHORT_HISTORY);
    clockAhead = HOUR_AND_MORE;
    archive(SHORT_HISTORY);

    assertThat(IcebergGenerics.read(table()).useSnapshot(beforeDelete).build()).hasSize(4);
    clockAhead = Duration.ofDays(2);
    archive(SHORT_HISTORY);
    assertThat(table().snapshots())
        .extracting(Snapshot::snapshotId)
        .containsExactly(tagged, table().currentSnapshot().snapshotId());
    assertThat(IcebergGenerics.read(table()).useSnapshot(tagged).build()).hasSize(2);
  }

  @Test
  void removesItsOwnAbandonedFilesAndNobodyElses() throws IOException {
    topic.append(5);
    catalog.aroundNextCommit(
        commit -> {
          archiveWith(real, KEEP);
          commit.run();
        });
    archive(KEEP);
    Path stranger =
        Files.writeString(
            TestTable.path(firstFile()).resolveSibling("00000-spark.parquet"), "under way");
    assertThat(stored(".parquet")).hasSize(3);

    clockAhead = HOUR_AND_MORE;
    archive(KEEP);

    assertThat(stored(".parquet")).containsExactlyInAnyOrder(TestTable.path(firstFile()), stranger);
    assertThat(stored(".metadata.json")).hasSize(1 + open(real).metadata().previousFiles().size());
    assertThat(offsets()).isEqualTo(range(0, 5));
  }

  @Test
  void leavesARenamedTableThatSharesItsFolder() {
    topic.append(5);
    archive(KEEP);
    TableIdentifier renamed = TableIdentifier.of("coldset", "old");
    real.renameTable(ID, renamed);
    topic = topic.recreate();
    smallCommits(4, () -> {});

    clockAhead = Duration.ofDays(30);
    archive(KEEP);

    assertThat(real.loadTable(renamed).location()).isEqualTo(table().location());
    assertThat(IcebergGenerics.read(real.loadTable(renamed)).build()).hasSize(5);
  }

  @Test
  void anArchiverPausedPastACleanUpCannotCommitTheFilesThatWentWhateverItsClockSays() {
    smallCommits(1, () -> {});
    topic.append(5);
    catalog.aroundNextCommit(
        commit -> {
          new TableMaintenance(
                  open(real),
                  MaintenanceSettings.DEFAULTS,
                  1 << 20,
                  Optional.empty(),
                  InstantSource.offset(clock, HOUR_AND_MORE))
              .finish(Set.of(0));
          assertThat(stored(".parquet")).hasSize(1);
          commit.run();
        });

    assertThatThrownBy(() -> archive(TRIM)).isInstanceOf(StaleFilesException.class);

    archive(TRIM);
    assertThat(offsets()).isEqualTo(range(0, 6));
  }

  @Test
  void aRollbackBelowTheLogStartStopsExpiryAndCleanUp() {
    smallCommits(1, () -> {});
    long first = table().currentSnapshot().snapshotId();
    topic.append(5);
    archive(TRIM);
    table().manageSnapshots().rollbackTo(first).commit();
    List<Path> before = storedFiles();
    clockAhead = Duration.ofDays(30);

    assertThatThrownBy(
            () ->
                new TableMaintenance(
                        open(real), MaintenanceSettings.DEFAULTS, 1 << 20, Optional.empty(), clock)
                    .finish(Set.of(0)))
        .hasMessageContaining("rolled back");

    assertThat(storedFiles()).isEqualTo(before);
  }

  @Test
  void retentionDropsAnOldPrefixWhichIsNoHole() {
    long now = System.currentTimeMillis();
    long old = now - Duration.ofDays(40).toMillis();
    topic.appendAt(old, old);
    archive(TRIM);
    topic.appendAt(old, now, old, Long.MAX_VALUE);

    archive(retaining(Duration.ofDays(30)));

    assertThat(offsets()).as("an old row behind a young one stays").containsExactly(3L, 4L, 5L);
    assertThat(coverage()).isEqualTo(new OffsetCoverage(3, 6, 0, 6, List.of(), List.of()));
    assertThat(SeenRecord.offsets(replay())).containsExactly(3L, 4L, 5L);

    clockAhead = Duration.ofDays(32);
    archive(retaining(Duration.ofDays(30)));
    assertThat(offsets()).as("a timestamp in the future keeps nothing").isEmpty();
    assertThat(coverage().start()).isEqualTo(6);
    topic.appendAt(clock.millis());
    assertThat(archive(retaining(Duration.ofDays(30))))
        .isEqualTo(new ArchiveReport(1, 0, 1, List.of()));
  }

  @Test
  void retentionSplitsAnotherEnginesFileOfSeveralPartitions() throws IOException {
    topic = kafka.newTopic("mixed", 2);
    long now = System.currentTimeMillis();
    topic.send(
        Stream.of(0, 1)
            .flatMap(
                partition ->
                    Stream.of(1L, now).map(time -> topic.record(partition, time, new byte[1])))
            .toList());
    archive(KEEP);
    TestTable.compact(table(), FileFormat.PARQUET);

    archive(retaining(Duration.ofDays(30)));

    assertThat(List.of(offsets(0), offsets(1))).containsOnly(List.of(1L));
  }

  @Test
  void retentionDuringAStepDoesNotRefuseItsCommit() {
    topic.appendAt(1, System.currentTimeMillis());
    archive(KEEP);
    topic.append(1);
    catalog.aroundNextCommit(
        commit -> {
          new TableMaintenance(
                  open(real),
                  retaining(Duration.ofDays(1)).maintenance().orElseThrow(),
                  1 << 20,
                  Optional.empty(),
                  clock)
              .finish(Set.of(0));
          commit.run();
        });

    archive(KEEP);

    assertThat(coverage().start()).isEqualTo(1);
    assertThat(offsets()).containsExactly(1L, 2L);
    assertThat(stored(".parquet")).as("nothing was read twice").hasSize(3);
  }

  @Test
  @Tag("external")
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void twoThousandCommitsCostAboutWhatTwoHundredDid() {
    archive(KEEP);
    // Snapshots bear the real time, so by this clock they would all expire with age, and flatter
    // the figures.
    MaintenanceSettings byCountAlone =
        new MaintenanceSettings(
            Optional.empty(), Duration.ofDays(365), MaintenanceSettings.DEFAULTS.keepSnapshots());
    TableMaintenance maintenance =
        new TableMaintenance(open(real), byCountAlone, 128 << 20, Optional.empty(), clock);
    Runnable fiveMinutesPass =
        () -> {
          clockAhead = clockAhead.plusMinutes(5);
          maintenance.finish(Set.of(0));
        };
    smallCommits(150, fiveMinutesPass);
    Map<String, Long> early = peakCosts(fiveMinutesPass);
    smallCommits(1750, fiveMinutesPass);
    Map<String, Long> late = peakCosts(fiveMinutesPass);

    System.out.println("after 200: " + early + "\nafter 2000: " + late);
    early.forEach(
        (what, cost) -> assertThat(late.get(what)).as(what).isLessThanOrEqualTo(cost * 5 / 4 + 1));
    assertThat(offsets()).isEqualTo(range(0, 2000));
  }

  /** Each rises and falls with compaction and expiry, so this is the most over fifty commits. */
  private Map<String, Long> peakCosts(Runnable afterEach) {
    Map<String, Long> peaks = new TreeMap<>();
    LongAdder writes = new LongAdder();
    faults.beforeWrite(location -> writes.increment());
    faults.resetCounts();
    smallCommits(
        50,
        () -> {
          peaks.merge("requests for a commit", faults.opened("").size() + writes.sum(), Math::max);
          afterEach.run();
          peaks.merge("data files", (long) files().size(), Math::max);
          peaks.merge("stored files", (long) storedFiles().size(), Math::max);
          peaks.merge(
              "metadata bytes",
              table().io().newInputFile(open(real).metadata().metadataFileLocation()).getLength(),
              Math::max);
          faults.resetCounts();
          try (ReplayService history = history()) {
            TestTable.view(history).read(0, 100, 101, 1).join().batches().release();
          }
          peaks.merge(
              "requests for a first seek",
              faults.opened("").size() + faults.dataRequests(),
              Math::max);
          faults.resetCounts();
          writes.reset();
        });
    return peaks;
  }

  private static Settings retaining(Duration retention) {
    return TRIM.maintenance(
        new MaintenanceSettings(Optional.of(retention), Duration.ofDays(7), 100));
  }

  private List<Path> stored(String suffix) {
    return storedFiles().stream().filter(file -> file.toString().endsWith(suffix)).toList();
  }
}
