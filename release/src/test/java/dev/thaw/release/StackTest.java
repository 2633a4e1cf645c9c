package dev.thaw.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.thaw.testkit.Apicurio;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.Minio;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.yaml.snakeyaml.Yaml;

/** Thaw's services of the Compose stack, with their own commands and config, on native servers. */
@Tag("external")
class StackTest {
  private static final Path DOCKER = Release.CHECKOUT.resolve("docker");

  @TempDir Path folder;
  @AutoClose private final KafkaCluster kafka = new KafkaCluster(1);
  private final int httpPort = FreePorts.take(4);
  private final String bootstrap = "127.0.0.1:" + (httpPort + 1);
  private Map<String, String> addresses;

  @Test
  @Timeout(600)
  void loadsTheBankOnceAndServesIt() throws Exception {
    try (Minio minio = new Minio(folder);
        RestCatalogServer catalog = new RestCatalogServer(folder, minio);
        Apicurio registry = new Apicurio()) {
      addresses =
          Map.of(
              "kafka:19092",
              kafka.bootstrap(),
              "minio:9000",
              minio.address(),
              "catalog:8181",
              catalog.address(),
              "registry:8080",
              registry.root().getAuthority(),
              "0.0.0.0:9192",
              bootstrap,
              "0.0.0.0:9190",
              "127.0.0.1:" + httpPort);
      TestTopic somebodys = kafka.create(new NewTopic("accounts", 1, (short) 1));
      try (ChildProcess refused = start("bank")) {
        assertThat(refused.exitCode()).isEqualTo(1);
        assertThat(refused.stderr()).contains("taken: topic accounts");
      }
      assertThat(somebodys.ends()).containsExactly(0L);
      KafkaCluster.get(kafka.admin().deleteTopics(List.of("accounts")).all());

      assertThat(Release.output(start("bank"))).contains("The bank is loaded");
      TestTopic customers = kafka.topic("customers");
      assertThat(customers.starts()).containsExactly(1_000_000L);

      try (ChildProcess trading = start("trading").awaitOutput("The bank is there already");
          ChildProcess thaw = start("thaw").awaitOutput("Thaw is ready")) {
        assertThat(Clients.readAll(bootstrap, customers, Map.of())).hasSize(1_000_000);
        assertThat(Clients.readAll(bootstrap, kafka.topic("branches"), Map.of())).hasSize(50);
        Map<String, String> access =
            Map.of(
                "uri",
                "http://127.0.0.1:%d/iceberg".formatted(httpPort),
                "token",
                "thaw-demo-token");
        assertThat(Rows.column(minio.properties(), access, "merged.accounts", "account_id"))
            .hasSize(10_000);
        await("new transactions push the oldest out of Kafka")
            .atMost(Duration.ofMinutes(1))
            .until(() -> kafka.topic("transactions").starts().get(0) > 0);
        assertThat(thaw.stderr() + trading.stderr()).doesNotContain("ERROR");
        assertThat(asIn(service("thaw")).run("doctor", "--config", DOCKER.resolve("thaw.yaml")))
            .contains(registry.api() + " answers", "All is well");
      }
    }
  }

  private ChildProcess start(String name) throws Exception {
    JsonNode service = service(name);
    return asIn(service)
        .start(
            service
                .required("command")
                .valueStream()
                .map(word -> word.asText().replace("/etc/thaw", DOCKER.toString()))
                .toArray());
  }

  private static JsonNode service(String name) throws IOException {
    Object compose = new Yaml().load(Files.readString(DOCKER.resolve("compose.yaml")));
    return new JsonMapper().valueToTree(compose).path("services").required(name);
  }

  private Release asIn(JsonNode service) throws Exception {
    Map<String, String> variables = new HashMap<>();
    service
        .required("environment")
        .forEachEntry((key, value) -> variables.put(key, onThisMachine(value.asText())));
    return Release.unpacked().with(variables);
  }

  private String onThisMachine(String value) {
    return addresses.entrySet().stream()
        .filter(address -> value.contains(address.getKey()))
        .findAny()
        .map(address -> value.replace(address.getKey(), address.getValue()))
        .orElse(value);
  }
}
