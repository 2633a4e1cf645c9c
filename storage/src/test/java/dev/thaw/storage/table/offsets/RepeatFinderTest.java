package dev.thaw.storage.table.offsets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.junit.jupiter.api.Test;

class RepeatFinderTest {
  private final LakeTable lake = create();
  private final TableLayout layout =
      TableLayout.of(Map.of(TableLayout.Role.PARTITION, 1, TableLayout.Role.OFFSET, 2));

  @Test
  void offsetsOfAnySizeAreToldApart() {
    long high = 1L << 32;
    String first = commit(LongStream.of(1, high - 1, high, Long.MAX_VALUE - 1));
    commit(LongStream.of(high - 1, high + 1));
    commit(LongStream.of(Long.MAX_VALUE - 1));

    Map<String, FileRepeats> repeats = find(1 << 20);

    assertThat(repeats).containsOnlyKeys(first);
    assertThat(
            LongStream.of(1, high - 1, high, high + 1, Long.MAX_VALUE - 1)
                .filter(offset -> repeats.get(first).elsewhere().contains(7, offset)))
        .containsExactly(high - 1, Long.MAX_VALUE - 1);
  }

  @Test
  void memoryIsBoundedByHowScatteredTheOffsetsAreAndNotByTheirNumber() {
    commit(LongStream.range(0, 5000));
    commit(LongStream.range(10, 5010));
    assertThat(find(2048)).hasSize(1);

    commit(LongStream.range(1, 100).map(n -> n << 20));
    assertThatThrownBy(() -> find(2048))
        .isInstanceOf(UnusableTableException.class)
        .hasMessageContainingAll("too scattered", "2 KiB", "Rewrite its files");
  }

  private Map<String, FileRepeats> find(long maxBytes) {
    Table table = lake.table();
    List<IndexedFile> files = FileIndex.EMPTY.updated(table, layout).all();
    return new RepeatFinder(layout, Runnable::run, maxBytes)
        .find(
            table,
            new OffsetScanner(Runnable::run, PlanStore.NONE)
                .scan(table, table.schema(), layout, files),
            CommittedFile.of(files),
            group -> false);
  }

  private String commit(LongStream offsets) {
    return lake.append(offsets.mapToObj(at -> Map.of("p", 7, "o", at)).toList()).get(0).location();
  }

  private static LakeTable create() {
    InMemoryCatalog catalog = new InMemoryCatalog();
    catalog.initialize("memory", Map.of());
    catalog.createNamespace(Namespace.of("lake"));
    return LakeTable.create(catalog, "lake.events", TestSchemas.of("p int, o long"));
  }
}
