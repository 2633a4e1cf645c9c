package dev.thaw.release;

import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.Minio;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The tarball on native servers. It keeps the suite working where there is no Docker engine. */
@Tag("external")
class TarballDeploymentTest extends DeploymentSuite {
  @TempDir private static Path folder;
  @AutoClose private Minio minio;
  @AutoClose private ChildProcess thaw;

  @BeforeAll
  @Timeout(600)
  void start() throws Exception {
    minio = new Minio(folder);
    Map<String, String> catalog = new HashMap<>(minio.properties());
    catalog.putAll(Map.of("uri", "jdbc:sqlite:catalog.db", "warehouse", "s3://warehouse"));
    ConfigFile config = ConfigFile.write(folder, catalog, SETTINGS);
    thaw = Release.unpacked().start("serve", "--config", config.path());
    thaw.awaitOutput("Thaw is ready");
    fill(
        new Deployment(
            KafkaCluster.shared().bootstrap(),
            config.bootstrap(),
            "http://127.0.0.1:" + config.httpPort(),
            minio.properties()));
  }
}
