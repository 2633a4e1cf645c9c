package dev.thaw.storage.table.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.Lake;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.LayoutSettings;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.Table;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableEdgesTest {
  @Test
  void filesThatOthersSurveyDuringTheSearchCountForItsEdges(@TempDir Path folder) {
    try (Lake lake = new Lake(folder)) {
      LakeTable events = lake.create(SparkRows.SCHEMA, spec -> spec, Map.of());
      Table table = events.table();
      AppendFiles append = table.newAppend();

      for (int i = 0; i < 3; i++) {
        events
            .write(SparkRows.of("events", List.of(record(0, i), record(1, i))))
            .forEach(append::appendFile);
      }
      append.commit();
      TableLayout layout =
          LayoutDetector.require(
                  new TableColumns(table, table.schema()), LayoutSettings.DETECT, "events")
              .layout();
      AtomicInteger tasks = new AtomicInteger();
      AtomicReference<PlanResources> shared = new AtomicReference<>();
      shared.set(
          new PlanResources(
              PlanStore.NONE,
              task -> {
                task.run();
                // The first task reads the manifest, and the second surveys the lowest file.
                if (tasks.incrementAndGet() == 2) {
                  new TablePlanner(shared.get(), true).plan(table, layout, false);
                }
              }));

      TablePlan plan = new TablePlanner(shared.get(), false).plan(table, layout, false);

      assertThat(plan.edges().coverage()).containsEntry(1, OffsetCoverage.of(new Range(0, 3)));
    }
  }

  private static SeenRecord record(int partition, long offset) {
    return new SeenRecord(partition, offset, 0, TimestampType.CREATE_TIME, null, null, List.of());
  }
}
