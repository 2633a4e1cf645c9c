package dev.thaw.storage.archive;

import static dev.thaw.storage.table.layout.ThawLayout.KEY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.Settings;
import dev.thaw.storage.StoreOnceFixture;
import dev.thaw.storage.table.layout.BloomFilterColumns;
import dev.thaw.storage.table.parquet.FilterProbe;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.UpdateProperties;
import org.junit.jupiter.api.Test;

class BloomFilterArchiveTest extends StoreOnceFixture {

  @Test
  void aColumnThatReplacesANamedOneHasFiltersToo() {
    Settings named = ONCE.bloomFilters("user.id", "absent");
    // No double holds this number, so a fraction makes the column a decimal.
    sendUser("9007199254740993");
    archive(named);
    assertEveryFileHas(KEY, "key");
    assertEveryFileHas("user.id", 9007199254740993L);

    sendUser("0.5");
    archive(named);

    // The first file was filled while the new column had this name.
    assertThat(FilterProbe.of(table().io(), firstFile(), "user.id_pending_2"))
        .singleElement()
        .matches(FilterProbe::exists);
    assertReplaysWhatWasSent();
  }

  @Test
  void anOlderArchiveGetsThePropertiesAndItsFilesGainFiltersWhenRewritten() {
    sendUser("17");
    archive(BOTH);
    Map<String, String> defaults = BloomFilterColumns.defaultProperties(KEY);
    UpdateProperties older = table().updateProperties();
    defaults.keySet().forEach(older::remove);
    older.commit();
    assertThat(BloomFilterColumns.leavesOf(table())).containsValue(KEY);

    retype(BOTH.bloomFilters("user.id"));

    assertThat(table().properties()).containsAllEntriesOf(defaults);
    assertEveryFileHas(KEY, "key");
    assertEveryFileHas("user.id", 17L);

    archive(BOTH);
    assertThat(BloomFilterColumns.leavesOf(table()).values()).containsOnly(KEY, "user.id");
    archive(BOTH.bloomFilters());
    assertThat(BloomFilterColumns.leavesOf(table()).values()).containsOnly(KEY);
  }

  /** The noise makes a file that is large enough to pay for filters. */
  private void sendUser(String id) {
    send(
        Stream.generate(() -> "{'user':{'id':%s},'noise':'%s'}".formatted(id, UUID.randomUUID()))
            .limit(200)
            .toArray(String[]::new));
  }

  private void assertEveryFileHas(String path, Object value) {
    assertThat(files())
        .flatMap(file -> FilterProbe.of(table().io(), file.file(), path))
        .isNotEmpty()
        .allMatch(filter -> filter.mightContain(value) && !filter.mightContain("other"));
  }
}
