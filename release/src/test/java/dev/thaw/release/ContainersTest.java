package dev.thaw.release;

import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.Minio;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.ImageFromDockerfile;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.kafka.KafkaContainer;

/** The suite with Kafka, MinIO and Thaw's image in containers, on a local Docker engine. */
@Tag("containers")
class ContainersTest extends DeploymentSuite {
  private static final Path DOCKER = Release.CHECKOUT.resolve("docker");

  private final int port = FreePorts.take(3);
  private final Network network = Network.newNetwork();
  private final KafkaContainer kafka =
      new KafkaContainer("apache/kafka:4.4.0").withNetwork(network).withListener("kafka:19092");
  private final GenericContainer<?> minio = minio(network);
  private final GenericContainer<?> thaw = thaw(network, port);

  @BeforeAll
  @Timeout(1800)
  void start() {
    kafka.start();
    minio.start();
    thaw.start();
    fill(
        new Deployment(
            kafka.getBootstrapServers(),
            "127.0.0.1:" + port,
            "http://127.0.0.1:" + (port + 2),
            Minio.propertiesAt(minio.getHost() + ":" + minio.getMappedPort(9000))));
  }

  @AfterAll
  void stop() {
    thaw.close();
    minio.close();
    kafka.close();
    network.close();
  }

  private static GenericContainer<?> minio(Network network) {
    return new GenericContainer<>(
            new ImageFromDockerfile().withDockerfile(DOCKER.resolve("minio.Dockerfile")))
        .withNetwork(network)
        .withNetworkAliases("minio")
        .withEnv(Map.of("MINIO_ROOT_USER", Minio.USER, "MINIO_ROOT_PASSWORD", Minio.PASSWORD))
        .withExposedPorts(9000)
        .waitingFor(Wait.forHttp("/minio/health/cluster"));
  }

  private static GenericContainer<?> thaw(Network network, int port) {
    String config =
        """
        kafka: {bootstrap: "kafka:19092"}
        proxy: {listen: "0.0.0.0:9192", advertise: "127.0.0.1:%d", node-ids: 1}
        catalog:
          type: jdbc
          uri: jdbc:sqlite:/var/lib/thaw/catalog.db
          warehouse: s3://warehouse
          s3.endpoint: http://minio:9000
          s3.path-style-access: true
          s3.access-key-id: %s
          s3.secret-access-key: %s
          client.region: us-east-1
        http: {listen: "0.0.0.0:9190"}
        %s
        """
            .formatted(port, Minio.USER, Minio.PASSWORD, SETTINGS);
    @SuppressWarnings("deprecation") // Its successor cannot build from a folder above the file.
    ImageFromDockerfile image =
        new ImageFromDockerfile()
            .withFileFromPath(".", Release.CHECKOUT)
            .withDockerfilePath("docker/Dockerfile");
    GenericContainer<?> thaw =
        new GenericContainer<>(image)
            .withNetwork(network)
            .withEnv("AWS_EC2_METADATA_DISABLED", "true")
            .withCopyToContainer(Transferable.of(config), "/etc/thaw/thaw.yaml")
            .waitingFor(Wait.forLogMessage("Thaw is ready.*", 1));
    // Clients are given these ports, so they cannot be picked at the start.
    thaw.setPortBindings(
        List.of(
            "127.0.0.1:%d:9192".formatted(port),
            "127.0.0.1:%d:9193".formatted(port + 1),
            "127.0.0.1:%d:9190".formatted(port + 2)));
    return thaw;
  }
}
