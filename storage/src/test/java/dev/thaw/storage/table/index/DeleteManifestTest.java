package dev.thaw.storage.table.index;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.TestTable;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.SeededRecords;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Iceberg's planner is the oracle for which deletes apply to which file. */
class DeleteManifestTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void findsWhatIcebergsPlannerFinds(int seed, @TempDir Path folder) throws IOException {
    Random random = new Random(seed);
    TestTable test = new TestTable(folder, Map.of());
    Table table = test.table;
    List<DataFile> files = new ArrayList<>();
    for (int step = 0; step < 16; step++) {
      if (step == 11) {
        table.updateSpec().removeField(ThawLayout.PARTITION).commit();
      }
      int choice = files.size() < 2 ? 0 : random.nextInt(4);
      if (choice == 0) {
        files.add(test.append(new SeededRecords(step).partition(random.nextInt(2), 3)));
      } else if (choice == 1 && step < 11) {
        TestTable.deletePositions(table, files.get(random.nextInt(files.size())), List.of(1L));
      } else if (choice == 2) {
        TestTable.deleteOffsets(table, List.of(random.nextBoolean() ? 0L : 1_000_000L));
      } else {
        TestTable.deleteWhere(table, ThawLayout.KEY, List.of(ByteBuffer.wrap(new byte[] {1})));
      }
    }
    TableLayout layout = ThawLayout.bind(table);
    Snapshot snapshot = table.currentSnapshot();
    List<DeleteManifest> manifests =
        snapshot.deleteManifests(table.io()).stream()
            .map(new ManifestScanner(table, layout)::deletes)
            .toList();

    Map<String, FileStatistics> statistics = new HashMap<>();
    Set<String> locations = files.stream().map(DataFile::location).collect(toSet());
    snapshot
        .dataManifests(table.io())
        .forEach(
            manifest ->
                statistics.putAll(
                    new ManifestScanner(table, layout).statistics(manifest, locations)));

    Map<String, List<DeleteFile>> planned = ManifestScanner.plannedDeletes(table, snapshot);

    assertThat(planned.values()).anyMatch(deletes -> !deletes.isEmpty());
    assertThat(FileIndex.EMPTY.updated(table, layout).all())
        .hasSameSizeAs(files)
        .allSatisfy(
            file ->
                assertThat(
                        DeleteManifest.applyingTo(
                            file, manifests, Optional.of(statistics.get(file.location()))))
                    .extracting(DeleteFile::location)
                    .containsExactlyInAnyOrderElementsOf(
                        planned.get(file.location()).stream().map(DeleteFile::location).toList()));
  }

  @Test
  void aPositionDeleteMakesAnIndexReadOnlyItsManifest(@TempDir Path folder) throws IOException {
    TestTable test = new TestTable(folder, Map.of());
    List<DataFile> files =
        IntStream.range(0, 4)
            .mapToObj(i -> test.append(new SeededRecords(i).partition(i, 3)))
            .toList();
    Table watched = CatalogFactory.open(test.settings).loadTable(TestTable.ID);
    FileIndex before = FileIndex.EMPTY.updated(watched, ThawLayout.bind(watched));
    TestTable.deletePositions(test.table, files.get(2), List.of(0L));
    watched.refresh();
    test.faults.resetCounts();

    FileIndex after = before.updated(watched, ThawLayout.bind(watched));

    assertThat(test.faults.opened(".avro")).as("and the manifest list").hasSize(2);
    assertThat(after.all())
        .filteredOn(file -> !file.deletes().isEmpty())
        .extracting(IndexedFile::location)
        .containsExactly(files.get(2).location());
  }
}
