package dev.thaw.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.catalog.MissingFiles;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.Minio;
import dev.thaw.testkit.Postgres;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A table's whole life in MinIO, through the release with only lib/aws, on two real catalogs. */
@Tag("external")
class ObjectStorageTest {
  private static final ConditionFactory SOON =
      await().atMost(Duration.ofSeconds(90)).ignoreExceptions();
  private static final int COMMITS = 11;
  private static final int RECORDS_IN_A_COMMIT = 50;

  @TempDir private static Path shared;
  @AutoClose private static Minio minio;
  private static Release thaw;

  @TempDir private Path folder;
  private final KafkaCluster kafka = KafkaCluster.shared();
  private final TestTopic topic = kafka.newTopic("orders", 1);
  private final String tableName = topic.name().replace('-', '_');
  private final String tableTopic = "branches-of-" + topic.name();
  private final SeededRecords seeded = new SeededRecords(1);
  private final List<SeenRecord> sent = new ArrayList<>();

  @BeforeAll
  @Timeout(600)
  static void start() throws Exception {
    thaw = Release.unpacked().keeping(shared, "aws");
    minio = new Minio(shared);
  }

  @Test
  void withPostgresWhichRestartsHalfWay() throws Exception {
    try (Postgres postgres = new Postgres(folder)) {
      live(
          postgres.properties(),
          () -> {
            postgres.restart();
            return null;
          });
    }
  }

  @Test
  void withARestCatalog() throws Exception {
    try (RestCatalogServer rest = new RestCatalogServer(folder, minio)) {
      live(rest.properties(), () -> null);
    }
  }

  /** A clean-up that was cut short can go on only if it can tell this from an outage. */
  @Test
  void aMissingObjectIsToldFromARefusal() {
    String location = "s3://warehouse/gone.avro";
    Map<String, String> stranger = new HashMap<>(minio.properties());
    stranger.put("s3.secret-access-key", "wrong");
    try (FileIO io = CatalogFactory.openFiles(new CatalogSettings("thaw", minio.properties()));
        FileIO refused = CatalogFactory.openFiles(new CatalogSettings("thaw", stranger))) {
      assertThat(MissingFiles.readUnlessGone(io, location, io.newInputFile(location)::getLength))
          .isFalse();
      assertThatThrownBy(
              () ->
                  MissingFiles.readUnlessGone(
                      refused, location, refused.newInputFile(location)::getLength))
          .hasMessageContaining("403");
    }
  }

  private void live(Map<String, String> catalogKeys, Callable<?> halfWay) throws Exception {
    Map<String, String> properties = new HashMap<>(minio.properties());
    properties.putAll(catalogKeys);
    properties.put("warehouse", "s3://warehouse");
    ConfigFile config =
        ConfigFile.write(
            folder,
            properties,
            """
            topics:
              - name: %s
                archive: {every: 100ms, erase-within: 16s, trim-kafka: {keep-records: 0}}
              - {name: %s, source: table, table: lake.branches}
            """
                .formatted(topic.name(), tableTopic));
    Catalog catalog = CatalogFactory.open(ThawConfig.load(config.path()).catalog());
    try {
      ((SupportsNamespaces) catalog).createNamespace(Namespace.of("lake"));
      LakeTable.create(catalog, "lake.branches", TestSchemas.of("id int"))
          .append(List.of(Map.of("id", 7)));
      archiveTrimAndMaintain(config, catalog, halfWay);
    } finally {
      CatalogFactory.close(catalog);
    }
    replayAndMerge(config);
  }

  private void archiveTrimAndMaintain(ConfigFile config, Catalog catalog, Callable<?> halfWay)
      throws Exception {
    try (ChildProcess archiver = thaw.start("archive", "--config", config.path())) {
      produce();
      awaitTrimmed(archiver);
      Table table = catalog.loadTable(TableIdentifier.of("coldset", tableName));
      String firstFile = new LakeTable(table).files().get(0).location();
      String firstManifestList = table.currentSnapshot().manifestListLocation();
      String abandoned = touch(table, FileNames.of(table).next("abandoned.parquet"));
      String foreign = touch(table, "another-engine.parquet");
      assertThat(firstFile).startsWith("s3://warehouse/coldset/" + tableName + "/data/");

      for (int commit = 1; commit < COMMITS; commit++) {
        produce();
        if (commit == COMMITS / 2) {
          halfWay.call();
        }
        awaitTrimmed(archiver);
      }
      SOON.untilAsserted(
          () -> {
            table.refresh();
            assertThat(new LakeTable(table).files()).as(archiver.stderr()).hasSizeLessThan(5);
            assertThat(List.of(firstFile, firstManifestList, abandoned, foreign))
                .filteredOn(file -> table.io().newInputFile(file).exists())
                .as(archiver.stderr())
                .containsExactly(foreign);
          });
      archiver.process().destroy();
      assertThat(archiver.exitCode()).isZero();
      assertThat(archiver.stderr()).doesNotContain(Minio.PASSWORD, Postgres.PASSWORD);
    }
  }

  private void replayAndMerge(ConfigFile config) throws Exception {
    produce();
    try (ChildProcess server =
        thaw.start("serve", "--no-archive", "--config", config.path())
            .awaitOutput("Thaw is ready")) {
      assertThat(topic.read()).hasSize(RECORDS_IN_A_COMMIT);
      assertThat(Clients.readAll(config.bootstrap(), topic, Map.of())).isEqualTo(sent);
      assertThat(Clients.readAll(config.bootstrap(), kafka.topic(tableTopic), Map.of()))
          .map(record -> UTF_8.decode(record.value()).toString())
          .containsExactly("{\"id\":7}");
      assertThat(
              Rows.column(
                  minio.properties(),
                  Map.of("uri", config.catalogUri()),
                  "merged." + tableName,
                  "kafka_offset"))
          .containsExactlyInAnyOrderElementsOf(LongStream.range(0, sent.size()).boxed().toList());
      assertThat(server.stderr()).doesNotContain("ERROR");
    }
  }

  private void produce() {
    List<SeenRecord> records =
        LongStream.range(sent.size(), sent.size() + RECORDS_IN_A_COMMIT)
            .mapToObj(offset -> seeded.next(0, offset))
            .toList();
    topic.send(records.stream().map(record -> record.toProducerRecord(topic.name())).toList());
    sent.addAll(records);
  }

  private void awaitTrimmed(ChildProcess archiver) {
    SOON.untilAsserted(
        () -> assertThat(topic.starts()).as(archiver.stderr()).containsExactly((long) sent.size()));
  }

  private static String touch(Table table, String name) throws IOException {
    String location = table.location() + "/data/" + name;
    table.io().newOutputFile(location).create().close();
    return location;
  }
}
