package dev.thaw.storage.table.diff;

import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.Lake;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotComparerTest {
  private final SnapshotComparer comparer = new SnapshotComparer();
  private Lake lake;
  private LakeTable table;
  private Table watched;

  @BeforeEach
  void open(@TempDir Path folder) {
    lake = new Lake(folder);
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @ParameterizedTest(name = "format version {0}")
  @ValueSource(ints = {2, 3})
  void findsWhatEachKindOfCommitTouchedInBothDirections(int version) {
    create(version);
    DataFile one = append(1);
    DataFile two = append(2);
    DataFile three = append(3);
    assertThat(locations(compare(null, now()).added())).hasSize(3);

    Snapshot start = now();
    table.deletePosition(one, 0);
    assertThat(changedSince(start)).containsExactly(one.location());

    Snapshot afterPosition = now();
    table.deleteEqual("id", 2L);
    assertThat(changedSince(afterPosition)).containsExactly(two.location());

    Snapshot afterEquality = now();
    table.table().rewriteManifests().clusterBy(file -> 0).commit();
    assertThat(compare(afterEquality, now()).after()).isEmpty();

    table.table().newDelete().deleteFile(three).commit();
    FileDifference back = compare(now(), start);
    assertThat(locations(back.added())).containsExactly(three.location());
    assertThat(back.removed()).isEmpty();
    assertThat(back.withOtherDeletes())
        .hasSize(2)
        .allMatch(file -> file.before().deletes().size() == 1 && file.after().deletes().isEmpty());
  }

  @ParameterizedTest(name = "format version {0}")
  @ValueSource(ints = {2, 3})
  void readsNoManifestThatACommitCannotHaveReached(int version) {
    create(version);
    List<DataFile> files = List.of(append(1), append(2), append(3));
    Snapshot before = now();
    append(4);
    compare(before, now());
    assertThat(lake.faults.opened("-m0.avro")).hasSize(1);

    comparer.forEachFile(watched, now(), file -> {});
    before = now();
    table.deletePosition(files.get(1), 0);
    lake.faults.resetCounts();
    compare(before, now());
    assertThat(lake.faults.opened("-m0.avro")).as("the delete's and its file's").hasSize(2);
    assertThat(lake.faults.opened(".parquet"))
        .doesNotContainAnyElementsOf(files.stream().map(DataFile::location).toList());
  }

  private void create(int version) {
    table =
        lake.create(
            TestSchemas.of("id long"),
            spec -> spec,
            Map.of(TableProperties.FORMAT_VERSION, "" + version));
    watched = lake.history().loadTable(Lake.ID);
  }

  private DataFile append(long id) {
    return table.append(List.of(row("id", id))).get(0);
  }

  private Snapshot now() {
    watched.refresh();
    return watched.currentSnapshot();
  }

  private FileDifference compare(Snapshot before, Snapshot after) {
    return comparer.compare(watched, before, after);
  }

  private List<String> changedSince(Snapshot before) {
    FileDifference found = compare(before, now());
    assertThat(found.added()).isEmpty();
    assertThat(found.removed()).isEmpty();
    return locations(found.after());
  }

  private static List<String> locations(List<IndexedFile> files) {
    return files.stream().map(IndexedFile::location).toList();
  }
}
