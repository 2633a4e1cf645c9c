package dev.thaw.perf.replay;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.SlowLink;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.TableLoader;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.Minio;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Catalog;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/** What the number of a table's files does to the first record, to a refresh and to the heap. */
public final class ManyFiles {
  private static final String TABLE = "Years of files";
  private static final int MIXED_FILES = 20_000;
  private static final int COMMITS = 5;

  /** The times are in milliseconds. */
  private record Costs(
      RoundFigures firstStart, RoundFigures laterStart, RoundFigures refresh, RoundFigures heap) {
    Costs() {
      this(new RoundFigures(), new RoundFigures(), new RoundFigures(), new RoundFigures());
    }
  }

  private final BenchmarkRig rig;
  private final RunReport report;

  private ManyFiles(BenchmarkRig rig, RunReport report) {
    this.rig = rig;
    this.report = report;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    ManyFiles part = new ManyFiles(rig, report);
    part.countRequests();
    part.compareSizes();
  }

  private void countRequests() throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    try (Minio minio = new Minio(rig.newFolder());
        SlowLink link = new SlowLink(minio.port())) {
      deployment.storeIn(link.address());
      deployment.serveOnly(LongTable.PATTERN);
      Catalog catalog = CatalogFactory.openOrCreate(deployment.config().catalog());
      LongTable table = LongTable.foreign(rig.kafka(), catalog, MIXED_FILES);
      CatalogFactory.close(catalog);
      for (int limit : List.of(500, 50)) {
        long before = link.requests();
        try (ThawProcess thaw = new ThawProcess(deployment)) {
          firstRecordMillis(thaw, table);
          report.add(
              TABLE,
              new PeerComparison(
                      RoundFigures.constant(1, (double) (link.requests() - before)),
                      RoundFigures.constant(1, limit))
                  .finding(
                      "20,000 files that mix partitions: requests to MinIO until the first record, at a %s start"
                          .formatted(limit == 500 ? "first" : "second"),
                      "%,.0f",
                      "the limit",
                      RatioTarget.atMost(1)));
          thaw.stop();
        }
      }
      delete(table);
    }
  }

  private void compareSizes() throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    Catalog catalog = CatalogFactory.openOrCreate(deployment.config().catalog());
    // The usual size gives a million files at most.
    int base = Math.max(100, rig.records() / 300);
    for (boolean isArchive : List.of(true, false)) {
      List<LongTable> tables =
          Stream.of(base, 10 * base, 100 * base)
              .map(
                  files ->
                      isArchive
                          ? LongTable.archive(rig.kafka(), deployment, catalog, files)
                          : LongTable.foreign(rig.kafka(), catalog, files))
              .toList();
      deployment.serveOnly(LongTable.PATTERN);
      List<Costs> costs = Stream.generate(Costs::new).limit(tables.size()).toList();
      try (ThawProcess thaw = new ThawProcess(deployment)) {
        run(deployment, thaw, tables.get(1), new Costs());
        RoundFigures.alternate(
            rig.rounds(),
            IntStream.range(0, tables.size())
                .<Runnable>mapToObj(i -> () -> run(deployment, thaw, tables.get(i), costs.get(i)))
                .toArray(Runnable[]::new));
      }
      String whose = isArchive ? "Thaw's table" : "another writer's table";
      compare(
          "%s, 10x the files (%,d)".formatted(whose, 10 * base), costs.get(1), costs.get(0), 1.5);
      compare(
          "%s, 100x the files (%,d)".formatted(whose, 100 * base), costs.get(2), costs.get(0), 3);
      tables.forEach(this::delete);
    }
    CatalogFactory.close(catalog);
  }

  private void compare(String what, Costs large, Costs base, double limit) {
    RatioTarget target = RatioTarget.atMost(limit);
    report.add(
        TABLE,
        new PeerComparison(large.laterStart, base.laterStart)
            .finding(what + ": first record after a start", "%,.0f ms", "1x", target));
    report.add(
        TABLE,
        new PeerComparison(large.firstStart, base.firstStart)
            .finding("the same, with no stored plan", "%,.0f ms", "1x", target));
    report.add(
        TABLE,
        new PeerComparison(large.refresh, base.refresh)
            .finding("a refresh after a commit", "%,.1f ms", "1x", target));
    report.add(
        TABLE, new PeerComparison(large.heap, base.heap).finding("heap", "%,.0f MB", "1x", target));
  }

  private void run(ThawDeployment deployment, ThawProcess thaw, LongTable table, Costs into) {
    ThawConfig config = deployment.config();
    thaw.stop();
    try {
      Utils.delete(
          Path.of(URI.create(config.replay().planFolder().orElseThrow()))
              .resolve("thaw.plans")
              .toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    thaw.restart();
    into.firstStart.add(firstRecordMillis(thaw, table));
    thaw.restart();
    into.laterStart.add(firstRecordMillis(thaw, table));
    into.heap.add(thaw.heapMegabytes());
    thaw.stop();
    into.refresh.add(refreshMillis(config, table));
  }

  /** No client sees a refresh, so this times replay's own, in this JVM. */
  private static double refreshMillis(ThawConfig config, LongTable table) {
    RoundFigures millis = new RoundFigures();
    try (ReplayService replay =
        new ReplayService(
            config.catalog(), config.replay(), ContentsReaderFactory.serving(Optional.empty()))) {
      TableLoader loader =
          replay.track(config.topics().served(table.topic.name()).orElseThrow().source());
      loader.refresh().join();
      for (int commit = 0; commit < COMMITS; commit++) {
        table.append();
        long start = System.nanoTime();
        loader.refresh().join();
        millis.add((System.nanoTime() - start) / 1e6);
      }
    }
    return millis.median();
  }

  private static double firstRecordMillis(ThawProcess thaw, LongTable table) {
    TopicPartition partition = table.topic.partition(0);
    try (Consumer<byte[], byte[]> consumer = JavaReplay.consumer(thaw.bootstrap())) {
      consumer.assign(List.of(partition));
      consumer.partitionsFor(partition.topic());
      long start = System.nanoTime();
      consumer.seekToBeginning(List.of(partition));
      if (JavaReplay.poll(consumer).iterator().next().offset() != 0) {
        throw new IllegalStateException("the first record did not come from the table");
      }
      return (System.nanoTime() - start) / 1e6;
    }
  }

  private void delete(LongTable table) {
    KafkaCluster.get(rig.kafka().admin().deleteTopics(List.of(table.topic.name())).all());
  }
}
