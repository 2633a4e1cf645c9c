package dev.thaw.perf.latest;

import static org.awaitility.Awaitility.await;

import dev.thaw.app.cli.Main;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.perf.rig.IdleWait;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.progress.ProgressFormat;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;

/** {@code thaw archive} in a heap of 512 MiB, which is given changes a batch at a time. */
final class SteadyArchiver implements AutoCloseable {
  private final TestTopic topic;
  private final ThawConfig config;
  private final boolean hasLatest;
  private final Catalog catalog;
  private final ChildProcess child;

  /** The deployment must be a new one. */
  SteadyArchiver(ThawDeployment deployment, TestTopic topic, boolean hasLatest, String every)
      throws IOException {
    deployment.add(topic, KeyedTopic.entry(hasLatest, every));
    this.topic = topic;
    this.config = deployment.config();
    this.hasLatest = hasLatest;
    this.catalog = CatalogFactory.openOrCreate(config.catalog());
    this.child =
        ChildProcess.java(
            List.of("-Xmx512m"), Main.class.getName(), "archive", "--config=" + config.file());
  }

  /** Waits until its last table has all that Kafka has. */
  void awaitCaughtUp() {
    List<Long> ends = topic.ends();
    await()
        .atMost(Duration.ofMinutes(15))
        .pollInterval(Duration.ofMillis(200))
        .until(() -> ends().equals(ends));
  }

  double cpuSeconds() {
    IdleWait.await(child::cpuSeconds);
    return child.cpuSeconds();
  }

  /**
   * Counts the files of the latest rows. Clean-up removes none within an hour, but old metadata.
   */
  long latestBytes() throws IOException {
    Path folder = Path.of(URI.create(catalog.loadTable(latestId()).location()));
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(Files::isRegularFile).mapToLong(file -> file.toFile().length()).sum();
    }
  }

  @Override
  public void close() throws IOException {
    child.close();
    CatalogFactory.close(catalog);
  }

  private List<Long> ends() {
    if (!child.process().isAlive() || child.stderr().contains("ERROR")) {
      throw new IllegalStateException("the archiver failed: " + child.stderr());
    }
    TableIdentifier id = hasLatest ? latestId() : archived().table();
    if (!catalog.tableExists(id)) {
      return List.of();
    }
    Table table = catalog.loadTable(id);
    return hasLatest
        ? LatestState.of(table).map(LatestState::ends).orElse(List.of())
        : new TreeMap<>(ProgressFormat.read(table.properties()))
            .values().stream().map(OffsetCoverage::end).toList();
  }

  private TableIdentifier latestId() {
    return archived().latest().orElseThrow().table();
  }

  private ArchivedTopic archived() {
    return config.topics().archived(topic.name()).orElseThrow();
  }
}
