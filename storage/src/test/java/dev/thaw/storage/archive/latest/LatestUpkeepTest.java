package dev.thaw.storage.archive.latest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.InterceptingCatalog;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.junit.jupiter.api.Test;

/** The table stays right and compact through races, failures, erasure and other engines. */
class LatestUpkeepTest extends LatestFixture {
  @Test
  void archiversThatShareRoundsAndFailApplyEachChangeOnce() {
    Random random = new Random(20);
    Map<Integer, String> expected = new HashMap<>();
    put(0, "0", "{'id':0,'v':0}");
    put(0, "0", null);
    update();
    List<LatestKeeper> keepers = new ArrayList<>();
    // A commit is lost, lands although it seems to fail, or finds that a rival came first.
    Catalog unreliable =
        new InterceptingCatalog(
            real,
            commit -> {
              int fate = random.nextInt(8);
              if (fate == 0) {
                keeper(real, 1).step(Set.of(random.nextInt(3)), () -> false);
              }
              if (fate != 1) {
                commit.run();
              }
              if (fate == 1 || fate == 2) {
                throw new CommitStateUnknownException(new IOException("no answer"));
              }
            });
    ALL.forEach(partition -> keepers.add(keeper(unreliable, 1)));
    int openRounds = 0;
    for (int round = 0; round < 10; round++) {
      for (int i = 0; i < 40; i++) {
        int id = random.nextInt(150);
        int value = round * 100 + i;
        boolean removes = random.nextInt(5) == 0;
        put(id % 3, String.valueOf(id), removes ? null : "{'id':%d,'v':%d}".formatted(id, value));
        expected.compute(id, (same, old) -> removes ? null : id + " " + value);
      }
      archive();
      while (!state().ends().equals(topic.ends())) {
        int partition = random.nextInt(3);
        try {
          keepers.get(partition).step(Set.of(partition), () -> false);
        } catch (CommitStateUnknownException e) {
          keepers.set(partition, keeper(unreliable, 1));
        }
        openRounds += state().waiting().isEmpty() ? 0 : 1;
      }
      assertThat(select("id", "v"))
          .as("round %d", round)
          .containsExactlyInAnyOrderElementsOf(expected.values());
    }
    keeper(1).finish();

    assertThat(select("id", "v")).containsExactlyInAnyOrderElementsOf(expected.values());
    assertThat(openRounds).isGreaterThan(10);
    assertThat(total("total-data-files")).isLessThan(12);
    assertThat(total("total-delete-files")).isLessThan(12);
    assertThat(total("total-records")).isLessThan(2L * expected.size());
  }

  @Test
  void aShareThatHasNewerColumnsThanItsRoundBringsThem() {
    put(0, "0", "{'v':0}");
    update();
    ALL.forEach(partition -> put(partition, "" + partition, "{'v':1}"));
    archive();
    int leader = Math.floorMod(topic.name().hashCode(), ALL.size());
    keeper(1).step(Set.of(leader), () -> false);
    assertThat(state().waiting()).hasSize(2);
    put(0, "9", "{'later':true}");
    archive();
    keeper(1).step(Set.copyOf(state().waiting()), () -> false);

    assertThat(select("v", "later")).hasSize(3).containsOnly("1 null");
  }

  @Test
  void aRoundReadsOnlyTheNewFilesAndWritesOnlyTheChanges() {
    IntStream.range(0, 3000).forEach(id -> put(id % 3, "" + id, "{'v':%d}".formatted(id)));
    archive();
    LatestKeeper keeper = keeper(Long.MAX_VALUE);
    keeper.finish();
    put(0, "0", "{'v':-1}");
    archive();
    keeper.finish();
    List<String> old =
        storedFiles().stream().map(Path::toString).filter(it -> it.endsWith(".parquet")).toList();
    IntStream.range(0, 10).forEach(change -> put(1, "1", "{'v':%d}".formatted(-change)));
    archive();
    List<String> read = new CopyOnWriteArrayList<>();
    faults.beforeOpen(read::add);
    keeper.finish();

    // Only the row that the round before wrote is new to the index.
    assertThat(old.stream().filter(file -> read.stream().anyMatch(it -> it.endsWith(file))))
        .hasSize(1);
    assertThat(latest().currentSnapshot().summary())
        .containsEntry("added-records", "1")
        .containsEntry("added-position-deletes", "1");
  }

  @Test
  void aRowThatSqlDeletesFromTheArchiveLeavesEveryFile() throws IOException {
    put(0, "1", "{'name':'Zebulon'}");
    put(0, "2", "{'name':'Ann'}");
    put(0, "3", "{'name':'Bob'}");
    update();
    put(0, "1", "{'name':'Zebulon Z'}");
    update();
    TestTable.deleteOffsets(table(), List.of(0L, 3L));
    // The archive forgets the delete's snapshot before the latest rows hear of it.
    put(1, "4", "{'name':'Cy'}");
    archive();
    TestTable.expireHistory(table());
    keeper(Long.MAX_VALUE).finish();

    assertThat(select("name")).containsExactly("Ann", "Bob", "Cy");
    List<String> before = latestFiles();
    for (int day = 1; day <= 7; day++) {
      clockAhead = Duration.ofDays(day);
      keeper(Long.MAX_VALUE).finish();
    }
    assertThat(before).hasSize(4);
    assertThat(latestFiles()).hasSize(1);
    assertThat(latest().currentSnapshot().allManifests(latest().io()))
        .noneMatch(ManifestFile::hasDeletedFiles);
  }

  @Test
  void aNewBuildWaitsForAMomentOfABusyTopicAndLeavesTheOldRowsUntilThen() throws IOException {
    put(0, "1", "{'v':1}");
    update();
    TestTable.rewrite(latest(), FileFormat.PARQUET, row -> true, true);
    put(1, "2", "{'v':2}");
    send();

    assertThat(keeper(1).step(ALL, () -> false)).isEqualTo(LatestKeeper.Next.WAITING);
    assertThat(select("v")).containsExactly("1");
  }

  @Test
  void snapshotsExpireEvenIfAnErasureOutdatesEveryBuild() {
    IntStream.range(0, 6).forEach(id -> put(0, "" + id, "{'v':%d}".formatted(id)));
    update();
    long first = latest().currentSnapshot().snapshotId();
    for (long day = 0; day < 4; day++) {
      clockAhead = Duration.ofDays(day);
      LatestKeeper keeper = keeper(1);
      for (int step = 0; step < 2; step++) {
        TestTable.deleteOffsets(table(), List.of(day));
        keeper.step(ALL, () -> false);
      }
    }

    assertThat(latest().snapshot(first)).isNull();
  }

  @Test
  void retentionRemovesOldRowsAndTheirBytes() {
    long now = time;
    time -= Duration.ofDays(3).toMillis();
    put(0, "1", "{'v':'old'}");
    time = now;
    IntStream.range(2, 6).forEach(id -> put(0, "" + id, "{'v':'young'}"));
    update();
    String revision = state().basis().revision();
    settings =
        settings.maintenance(
            new MaintenanceSettings(Optional.of(Duration.ofDays(1)), Duration.ofDays(7), 100));
    update();

    assertThat(select("v")).hasSize(4).containsOnly("young");
    assertThat(total("total-records")).isEqualTo(4);
    assertThat(state().basis().revision()).isEqualTo(revision);
  }

  @Test
  void anotherEngineMayCompactTheTableButItsOtherChangesAreUndone() throws IOException {
    IntStream.range(0, 5).forEach(id -> put(0, "" + id, "{'v':%d}".formatted(id)));
    archive();
    LatestKeeper keeper = keeper(Long.MAX_VALUE);
    keeper.finish();
    long first = latest().currentSnapshot().snapshotId();
    put(0, "0", null);
    archive();
    keeper.finish();
    latest().manageSnapshots().rollbackTo(first).commit();
    keeper.finish();
    assertThat(select("v")).containsExactly("1", "2", "3", "4");

    TestTable.rewrite(latest(), FileFormat.PARQUET, row -> true, false);
    TestTable.rewrite(table(), FileFormat.PARQUET, row -> true, false);
    put(0, "1", "{'v':11}");
    archive();
    keeper.finish();
    assertThat(select("v")).containsExactly("11", "2", "3", "4");
    assertThat(total("total-records")).as("it was not built again").isEqualTo(5);

    TestTable.rewrite(latest(), FileFormat.PARQUET, row -> row.getField("v").equals(2L), true);
    keeper.finish();
    assertThat(select("v")).containsExactly("11", "2", "3", "4");
  }

  @Test
  void retypingReachesTheRows() {
    settings = KEEP.columns(ColumnSettings.ofValue(PayloadFormat.STRING));
    put(0, "1", "{'v':1}");
    update();
    settings = KEEP.columns(ColumnSettings.ofValue(PayloadFormat.JSON));
    put(0, "2", "{'v':2}");
    update();
    assertThat(select("v")).containsExactly("2", "null");
    archiver(real).retype(settings.of(topic), Optional.empty()).run((done, total) -> {});
    update();

    assertThat(select("v")).containsExactly("1", "2");
  }

  private List<String> latestFiles() {
    return storedFiles().stream()
        .map(Path::toString)
        .filter(file -> file.contains("/latest/") && file.endsWith(".parquet"))
        .toList();
  }
}
