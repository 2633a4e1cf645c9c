package dev.thaw.perf.sql;

import dev.thaw.perf.archive.ArchiverProcess;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.table.catalog.SyncingFileIO;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.PropertyUtil;

/**
 * How long an engine waits for {@code merged}, by the number of new records, on an archive and on
 * one of ten times its size.
 */
public final class ViewLoads {
  private static final String TITLE = "SQL views";
  private static final int PARTITIONS = 4;
  private static final int TARGET_RECORDS = 10_000;
  private static final List<Integer> NEW_RECORDS = List.of(0, 100, 1000, TARGET_RECORDS, 100_000);
  private static final int WARM_UP_LOADS = 10;

  private final RESTCatalog engine;

  private ViewLoads(RESTCatalog engine) {
    this.engine = engine;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    int records = rig.records();
    TestTopic small = Workload.plain(records / 10, PARTITIONS).create(rig.kafka()).topic();
    TestTopic large = Workload.plain(records, PARTITIONS).create(rig.kafka()).topic();
    ThawDeployment deployment = new ThawDeployment(rig);
    for (TestTopic topic : List.of(small, large)) {
      // Small files give the metadata of a far larger archive.
      deployment.archive(topic, "value: json, archive: {file-size: 256KiB}");
    }
    try (ThawProcess thaw = new ThawProcess(deployment);
        RESTCatalog engine = new RESTCatalog()) {
      engine.initialize(
          "thaw", Map.of("uri", thaw.url() + "/iceberg", "io-impl", SyncingFileIO.class.getName()));
      new ViewLoads(engine)
          .measure(
              small,
              large,
              NEW_RECORDS.stream()
                  .filter(count -> count <= Math.max(records, TARGET_RECORDS))
                  .toList(),
              rig.rounds(),
              report);
    }
  }

  private void measure(
      TestTopic small, TestTopic large, List<Integer> counts, int rounds, RunReport report)
      throws IOException {
    List<String> headings =
        List.of(
            "milliseconds to load `merged`",
            files(large) + " archived files",
            files(small) + " archived files",
            "ratio",
            "target");
    double first = millis(large, TARGET_RECORDS);
    millis(small, TARGET_RECORDS);
    for (int i = 0; i < WARM_UP_LOADS; i++) {
      millis(i % 2 == 0 ? large : small, TARGET_RECORDS);
    }
    for (int count : counts) {
      PeerComparison both =
          PeerComparison.of(rounds, () -> millis(large, count), () -> millis(small, count));
      report.add(
          TITLE,
          headings,
          List.of(
              String.format(Locale.ROOT, "%,d new records", count),
              both.thaw().as("%,.0f"),
              both.peer().as("%,.0f"),
              both.ratio().asRatio(),
              count == TARGET_RECORDS ? verdict(both.thaw().median()) : "none"));
    }
    report.add(
        TITLE,
        headings,
        List.of(
            String.format(
                Locale.ROOT, "%,d, as the first load of a new process, once", TARGET_RECORDS),
            String.format(Locale.ROOT, "%,.0f", first),
            "",
            "",
            "none"));
    ArchiverProcess.check(load("merged", small), small, true);
    ArchiverProcess.check(load("merged", large), large, true);
  }

  private double millis(TestTopic topic, int newRecords) {
    new Workload(newRecords, Workload.SMALL, PARTITIONS, "none").fill(topic);
    long start = System.nanoTime();
    Table merged = load("merged", topic);
    double millis = (System.nanoTime() - start) / 1e6;
    if (total(merged, SnapshotSummary.TOTAL_RECORDS_PROP)
        != topic.ends().stream().mapToLong(Long::longValue).sum()) {
      throw new IllegalStateException("merged lacks records of " + topic.name());
    }
    return millis;
  }

  private long files(TestTopic topic) {
    return total(load("coldset", topic), SnapshotSummary.TOTAL_DATA_FILES_PROP);
  }

  private Table load(String view, TestTopic topic) {
    return engine.loadTable(TableIdentifier.of(view, ThawLayout.tableName(topic.name())));
  }

  private static long total(Table table, String key) {
    return PropertyUtil.propertyAsLong(table.currentSnapshot().summary(), key, 0);
  }

  private static String verdict(double millis) {
    return millis < 1000 ? "1000, reached" : "1000, missed";
  }
}
