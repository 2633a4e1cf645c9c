package dev.thaw.storage.table.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.catalog.SyncingFileIO;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.offsets.FileOffsets;
import dev.thaw.storage.table.offsets.FileSurveys;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.junit.jupiter.api.Test;

/** The stored plans of each format stay readable. The fixtures never change. */
class KeptPlansTest {
  @Test
  void formatOneIsRead() {
    String folder = Path.of("src/test/kept/plans-1").toAbsolutePath().toString();
    try (PlanStore store = new PlanStore(Optional.of(folder), SyncingFileIO::new, false)) {
      BlockSummary block =
          store
              .read("table/layout/manifests", TablePlanner.Stored.class)
              .orElseThrow()
              .manifests()
              .get("s3://lake/m.avro 900")
              .get(0);
      DataFile file =
          DataFiles.builder(PartitionSpec.unpartitioned())
              .withPath("s3://lake/a.parquet")
              .withFileSizeInBytes(700)
              .withRecordCount(30)
              .build();
      List<PartitionFile> rows = new ArrayList<>();
      FileOffsets survey =
          new FileSurveys(store, "table/layout/surveys").of(IndexedFile.of(file)).orElseThrow();
      survey.forEach(
          IndexedFile.of(file), partition -> partition == 3, (partition, found) -> rows.add(found));

      assertThat(block.of(3))
          .isEqualTo(new RowBounds(new ColumnBounds(3, 3), new ColumnBounds(40, 59), 1234));
      assertThat(block.of(1).offsets()).isEqualTo(new ColumnBounds(0, 99));
      assertThat(block.totals()).isEqualTo(new BlockSummary.Totals(1400, 60, 0, 1, 2, 1));
      assertThat(rows)
          .containsExactly(
              new PartitionFile(
                  IndexedFile.of(file),
                  new ColumnBounds(40, 59),
                  1234,
                  Optional.of(new Range(10, 30))));
    }
  }
}
