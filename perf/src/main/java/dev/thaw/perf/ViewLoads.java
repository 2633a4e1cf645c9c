package dev.thaw.perf;

import dev.thaw.proxy.cli.Main;
import dev.thaw.storage.catalog.SyncingFileIO;
import dev.thaw.testkit.Child;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * How long an engine waits for {@code merged}, by the number of new records, on an archive and on
 * one of ten times its size.
 */
final class ViewLoads {
  private static final int PARTITIONS = 4;
  private static final int TARGET_RECORDS = 10_000;
  private static final List<Integer> NEW_RECORDS = List.of(0, 100, 1000, TARGET_RECORDS, 100_000);
  private static final int WARM_UP_LOADS = 10;

  private final RESTCatalog engine;

  private ViewLoads(RESTCatalog engine) {
    this.engine = engine;
  }

  /** The larger archive has {@code records} rows. */
  static String table(KafkaCluster kafka, Path parent, int records, int rounds) throws IOException {
    TestTopic small = kafka.create(new NewTopic("small", PARTITIONS, (short) 1));
    TestTopic large = kafka.create(new NewTopic("large", PARTITIONS, (short) 1));
    Workload.produce(small, Math.max(1, records / 10));
    Workload.produce(large, records);
    int port = FreePorts.take(4);
    // Small files give the metadata of a far larger archive.
    Path config =
        Files.writeString(
            Files.createDirectories(parent.resolve("sql")).resolve("thaw.yaml"),
            """
            kafka: {bootstrap: "%s"}
            http: {listen: "127.0.0.1:%d"}
            proxy: {listen: "127.0.0.1:%d"}
            topics: [{pattern: small|large, value: json, archive: {file-size: 256KiB}}]
            """
                .formatted(kafka.bootstrap(), port, port + 1));
    Workload.archive(config);
    try (Child thaw =
            Child.java(
                    List.of(),
                    Main.class.getName(),
                    "serve",
                    "--no-archive",
                    "--config",
                    config.toString())
                .awaitOutput("Thaw is ready");
        RESTCatalog engine = new RESTCatalog()) {
      engine.initialize(
          "thaw",
          Map.of(
              "uri",
              "http://127.0.0.1:" + port + "/iceberg",
              "io-impl",
              SyncingFileIO.class.getName()));
      return new ViewLoads(engine)
          .measure(
              small,
              large,
              NEW_RECORDS.stream()
                  .filter(count -> count <= Math.max(records, TARGET_RECORDS))
                  .toList(),
              rounds);
    }
  }

  private String measure(TestTopic small, TestTopic large, List<Integer> counts, int rounds)
      throws IOException {
    List<String> rows = new ArrayList<>();
    rows.add(
        String.format(
            Locale.ROOT,
            "| milliseconds to load merged | %,d archived files | %,d archived files | ratio |"
                + " target |",
            files(large),
            files(small)));
    rows.add("| --- | --- | --- | --- | --- |");
    double first = millis(large, TARGET_RECORDS);
    millis(small, TARGET_RECORDS);
    for (int i = 0; i < WARM_UP_LOADS; i++) {
      millis(i % 2 == 0 ? large : small, TARGET_RECORDS);
    }
    for (int count : counts) {
      Comparison comparison = new Comparison();
      for (int round = 0; round < rounds; round++) {
        comparison.round(
            "ms with %d new".formatted(count),
            () -> millis(large, count),
            () -> millis(small, count));
      }
      rows.add(
          String.format(
              Locale.ROOT,
              "| %,d new records | %.0f | %.0f | %s | %s |",
              count,
              comparison.thaw(),
              comparison.peer(),
              comparison.ratio(),
              count == TARGET_RECORDS ? verdict(comparison.thaw()) : "none"));
    }
    rows.add(
        String.format(
            Locale.ROOT,
            "| %,d, as a new process's first, once | %.0f | | | none |",
            TARGET_RECORDS,
            first));
    ArchiverProcess.check(load("merged", small), small, true);
    ArchiverProcess.check(load("merged", large), large, true);
    return String.join("\n", rows);
  }

  private double millis(TestTopic topic, int newRecords) {
    Workload.produce(topic, newRecords);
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
    return engine.loadTable(TableIdentifier.of(view, topic.name()));
  }

  private static long total(Table table, String key) {
    return PropertyUtil.propertyAsLong(table.currentSnapshot().summary(), key, 0);
  }

  private static String verdict(double millis) {
    return millis < 1000 ? "1000, reached" : "1000, missed";
  }
}
