package dev.thaw.perf.archive;

import static java.util.Objects.requireNonNull;
import static org.awaitility.Awaitility.await;

import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.InstalledTools;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The Iceberg sink for Kafka Connect in a worker of its own: one task, schemaless JSON, Parquet.
 */
final class ConnectSink implements AutoCloseable {
  private static final TableIdentifier TABLE = TableIdentifier.of("lake", "events");

  private final Path folder;
  private final ChildProcess worker;
  private @Nullable Table table;

  ConnectSink(TestTopic topic, Path folder) throws IOException {
    this.folder = folder;
    Path connect = InstalledTools.at("THAW_TEST_CONNECT");
    String bootstrap = topic.cluster().bootstrap();
    Path workerFile =
        Files.writeString(
            folder.resolve("worker.properties"),
            """
            bootstrap.servers=%s
            listeners=http://127.0.0.1:%d
            plugin.path=%s
            plugin.discovery=service_load
            offset.storage.file.filename=%s
            offset.flush.interval.ms=500
            key.converter=org.apache.kafka.connect.storage.StringConverter
            value.converter=org.apache.kafka.connect.json.JsonConverter
            value.converter.schemas.enable=false
            """
                .formatted(
                    bootstrap,
                    FreePorts.take(1),
                    connect.resolve("plugins"),
                    folder.resolve("offsets")));
    Path sinkFile =
        Files.writeString(
            folder.resolve("sink.properties"),
            """
            name=sink-%1$s
            connector.class=org.apache.iceberg.connect.IcebergSinkConnector
            topics=%2$s
            transforms=metadata
            transforms.metadata.type=org.apache.iceberg.connect.transforms.KafkaMetadataTransform
            iceberg.tables=%3$s
            iceberg.tables.auto-create-enabled=true
            iceberg.control.topic=%1$s
            iceberg.control.commit.interval-ms=5000
            iceberg.kafka.bootstrap.servers=%4$s
            iceberg.catalog=thaw
            iceberg.catalog.type=jdbc
            iceberg.catalog.uri=jdbc:sqlite:%5$s/catalog.db
            iceberg.catalog.warehouse=file://%5$s/warehouse
            iceberg.catalog.io-impl=org.apache.iceberg.hadoop.HadoopFileIO
            iceberg.catalog.jdbc.busy_timeout=30000
            """
                .formatted(
                    topic.cluster().newTopic("control", 1).name(),
                    topic.name(),
                    TABLE,
                    bootstrap,
                    folder));
    worker =
        new ChildProcess(
            List.of(
                InstalledTools.ofJdk("java"),
                "-Djava.io.tmpdir=" + folder,
                "-Dorg.slf4j.simpleLogger.log.org.apache.kafka=warn",
                "-cp",
                connect.resolve("worker") + "/*",
                "org.apache.kafka.connect.cli.ConnectStandalone",
                workerFile.toString(),
                sinkFile.toString()));
  }

  /** Returns the table once it has exactly that many rows. */
  Table awaitRows(long rows) {
    await().atMost(Duration.ofMinutes(15)).until(() -> rows() >= rows);
    if (rows() != rows) {
      throw new IllegalStateException("the sink wrote " + rows() + " rows, not " + rows);
    }
    return requireNonNull(table);
  }

  double cpuSeconds() {
    return worker.cpuSeconds();
  }

  @Override
  public void close() throws IOException {
    worker.close();
    Utils.delete(folder.toFile());
  }

  private long rows() {
    if (!worker.process().isAlive() || worker.stderr().contains("Task is being killed")) {
      throw new IllegalStateException("the sink failed: " + worker.stderr());
    }
    // Looking earlier would race with the sink to create the catalog's own tables.
    if (!worker.stderr().contains("completed commit to table")) {
      return 0;
    }
    if (table == null) {
      table = CatalogFactory.open(CatalogSettings.embedded(folder)).loadTable(TABLE);
    }
    table.refresh();
    return PropertyUtil.propertyAsLong(
        table.currentSnapshot().summary(), SnapshotSummary.TOTAL_RECORDS_PROP, 0);
  }
}
