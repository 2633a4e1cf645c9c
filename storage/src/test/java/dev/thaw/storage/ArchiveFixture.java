package dev.thaw.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.archive.ArchiveOnceRun;
import dev.thaw.storage.archive.ArchiveReport;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.CopyThreads;
import dev.thaw.storage.archive.copy.ProblemLog;
import dev.thaw.storage.archive.copy.TopicArchiver;
import dev.thaw.storage.archive.settings.TrimRule;
import dev.thaw.storage.archive.trim.GroupLookup;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.DeploymentIdentity;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.catalog.SyncingFileIO;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.StorageFaults;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a topic on a real broker, a real catalog, and a clock that it can move. */
public abstract class ArchiveFixture {
  protected static final TableIdentifier ID = TestTable.ID;
  protected static final Settings KEEP = Settings.DEFAULTS;
  protected static final Settings TRIM = trim(0, Duration.ZERO);

  protected final KafkaCluster kafka = KafkaCluster.shared();
  protected final StorageFaults faults = new StorageFaults();
  protected TestTopic topic = kafka.newTopic("archiver", 1);
  protected Path folder;
  protected CatalogSettings catalogSettings;
  protected Catalog real;
  protected InterceptingCatalog catalog;
  protected ClaimLog claims;
  protected SchemaRegistry registry = new SchemaRegistry(Optional.empty());
  protected CopyThreads threads = CopyThreads.OF_PROCESS;
  protected volatile Duration clockAhead = Duration.ZERO;
  protected final InstantSource clock = () -> Instant.now().plus(clockAhead);

  @BeforeEach
  void openCatalog(@TempDir Path temporary) {
    folder = temporary;
    Map<String, String> properties = new HashMap<>(CatalogSettings.embedded(folder).properties());
    properties.putAll(faults.catalogProperties(SyncingFileIO.class));
    catalogSettings = new CatalogSettings("thaw", properties);
    real = CatalogFactory.openOrCreate(catalogSettings);
    catalog = new InterceptingCatalog(real, Runnable::run);
    claims =
        new ClaimLog(Map.of("bootstrap.servers", kafka.bootstrap()), kafka.admin(), deployment());
  }

  @AfterEach
  void closeCatalog() {
    claims.close();
    CatalogFactory.close(real);
  }

  protected static Settings trim(long keepRecords, Duration keepTime) {
    return KEEP.trim(new TrimRule(keepRecords, keepTime, List.of(), false));
  }

  protected DeploymentIdentity deployment() {
    return DeploymentIdentity.of(catalogSettings, ID.namespace(), Optional.empty());
  }

  protected ArchiverContext archiver(Catalog through) {
    // The archiver must overrule all but the first.
    Map<String, Object> properties =
        Map.of(
            "bootstrap.servers",
            kafka.bootstrap(),
            "isolation.level",
            "read_uncommitted",
            "auto.offset.reset",
            "latest",
            "group.id",
            "unwanted");
    return new ArchiverContext(
        properties,
        kafka.admin(),
        through,
        registry,
        claims,
        new GroupLookup(kafka.admin(), deployment()),
        "archivers-of-" + topic.name(),
        threads,
        clock);
  }

  protected ArchiveReport archive(Settings settings) {
    return archiveWith(catalog, settings);
  }

  protected ArchiveReport archiveWith(Catalog through, Settings settings) {
    ArchiveOnceRun run =
        new ArchiveOnceRun(
            archiver(through), settings.of(topic), new ArchiverContext.Listener() {});
    run.archive();
    run.trim();
    run.maintain();
    return run.report();
  }

  protected TopicArchiver steps(Catalog through, Settings settings) {
    return new TopicArchiver(
        archiver(through),
        settings.of(topic),
        new ArchiverContext.Listener() {},
        new ProblemLog(topic.name()));
  }

  /**
   * Makes {@code count} commits of one record for each partition, and does nothing else but {@code
   * afterEach}.
   */
  protected void smallCommits(int count, Runnable afterEach) {
    TopicArchiver steps = steps(real, KEEP);
    try (TopicReader reader = archiver(real).newReader();
        Producer<byte[], byte[]> producer =
            Clients.producer(kafka.bootstrap(), Map.of("linger.ms", 0))) {
      for (int i = 0; i < count; i++) {
        byte[] value = ("{\"n\":" + i + "}").getBytes(UTF_8);
        Clients.send(
            producer,
            topic.partitions().stream()
                .map(partition -> topic.record(partition.partition(), clock.millis(), value))
                .toList());
        assertThat(
                List.of(
                    steps.step(reader, partition -> true, () -> false),
                    steps.step(reader, partition -> true, () -> false)))
            .containsExactly(true, false);
        afterEach.run();
      }
    }
  }

  protected ArchiveTable open(Catalog through) {
    return archiver(through).open(topic.name(), ID);
  }

  protected Table table() {
    return real.loadTable(ID);
  }

  protected List<IndexedFile> files() {
    return open(real).index().all().stream().sorted(IndexedFile.BY_OFFSET).toList();
  }

  protected DataFile firstFile() {
    return files().get(0).file();
  }

  protected OffsetCoverage coverage() {
    return open(real).progress().of(0).orElseThrow();
  }

  /** By Iceberg's own reader. */
  protected List<Record> rows() {
    try (CloseableIterable<Record> rows = IcebergGenerics.read(table()).build()) {
      return StreamSupport.stream(rows.spliterator(), false)
          .sorted(Comparator.comparing(row -> (Long) row.getField(ThawLayout.OFFSET)))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  protected List<Long> offsets() {
    return offsets(0);
  }

  protected List<Long> offsets(int partition) {
    return rows().stream()
        .filter(row -> row.getField(ThawLayout.PARTITION).equals(partition))
        .map(row -> (Long) row.getField(ThawLayout.OFFSET))
        .toList();
  }

  protected ReplayService history() {
    return new ReplayService(
        catalogSettings,
        new ReplaySettings(64 << 20, folder, 1 << 30, Duration.ofHours(1), Optional.empty()));
  }

  /** Partition 0, as the proxy would serve it. */
  protected List<SeenRecord> replay() {
    try (ReplayService history = history()) {
      return TestTable.replay(
          TestTable.view(history), coverage().start(), coverage().end(), 1 << 20);
    }
  }

  protected List<Path> storedFiles() {
    try (Stream<Path> files = Files.walk(folder.resolve("warehouse"))) {
      return files.filter(Files::isRegularFile).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  protected static List<Long> range(long from, long to) {
    return LongStream.range(from, to).boxed().toList();
  }
}
