package dev.thaw.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.cli.Main;
import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ProxyServer;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The commands as real processes. */
@Tag("external")
class CommandLineTest extends EndToEnd {
  @Test
  void twoArchiversRacingOnOneTableWriteEachRecordOnce() throws Exception {
    TestTopic topic = kafka.newTopic("race", 4).append(5000);
    List<SeenRecord> before = topic.read();
    String config = thaw.topic(topic, TestThaw.TRIM).plainConfigFile();

    try (ChildProcess first = thaw("archive", "--once", "--config", config);
        ChildProcess second = thaw("archive", "--once", "--config", config)) {
      assertThat(List.of(first.exitCode(), second.exitCode()))
          .as(first.stderr() + second.stderr())
          .containsOnly(0);
      assertThat(first.stdout()).startsWith(topic.name() + ": archived ");
    }

    try (CloseableIterable<Record> rows = IcebergGenerics.read(thaw.table(topic)).build()) {
      assertThat(rows).hasSize(20_000);
    }
    assertThat(topic.starts()).containsOnly(5000L);
    assertThat(thaw.start().read(topic)).isEqualTo(before);
  }

  @Test
  void oneTopicsFailureGivesExitCodeOneAndStopsNoOther() throws Exception {
    TestTopic topic = kafka.newTopic("fine", 1).append(2);
    String config =
        thaw.entry("name: absent, archive: {}").topic(topic, TestThaw.KEEP).plainConfigFile();

    try (ChildProcess archive = thaw("archive", "--once", "--config", config)) {
      assertThat(archive.exitCode()).isEqualTo(1);
      assertThat(archive.stderr().lines().filter(line -> !line.startsWith("Archiving ")))
          .containsExactly("thaw: absent: cannot describe topic absent: it does not exist");
      assertThat(archive.stdout()).contains("archived 2 records");
    }
  }

  @Test
  void serveNamesAPortThatIsTakenAndStopsCleanlyOnASignal() throws Exception {
    String config = thaw.plainConfigFile();
    try (ChildProcess serve = thaw("serve", "--config", config).awaitOutput("Thaw is ready");
        ChildProcess second = thaw("serve", "--config", config)) {
      assertThat(second.exitCode()).isEqualTo(1);
      assertThat(second.stderr())
          .startsWith("thaw: cannot listen on 127.0.0.1:" + thaw.brokerPort(1));

      serve.process().destroy();
      assertThat(serve.exitCode()).isZero();
      assertThat(serve.stderr()).isEmpty();
    }
  }

  @Test
  void serveArchivesAndItsFirstStartComplainsOfNothing() throws Exception {
    TestTopic topic = kafka.newTopic("served", 1).append(2);

    try (ChildProcess serve =
        thaw.topic(topic, TestThaw.TRIM).command("serve").awaitOutput("Thaw is ready")) {
      await().atMost(Duration.ofSeconds(40)).until(() -> topic.starts().equals(List.of(2L)));

      assertThat(thaw.read(topic)).hasSize(2);
      assertThat(serve.stderr()).doesNotContain("WARN", "ERROR");
    }
  }

  @Test
  void aBadConfigGetsItsFileLineAndCauseAndExitCodeTwo() throws Exception {
    Path file =
        Files.writeString(thaw.folder.resolve("bad.yaml"), "kafka:\n  bootstrp: localhost:9092\n");
    try (ChildProcess serve = thaw("serve", "--config", file.toString())) {
      assertThat(serve.exitCode()).isEqualTo(2);
      assertThat(serve.stderr())
          .isEqualTo(
              "thaw: "
                  + file
                  + ":2: unknown key kafka.bootstrp. The nearest known key is bootstrap\n");
      assertThat(serve.stdout()).isEmpty();
    }
  }

  @Test
  void aBrokerOutsideTheNodeIdsNamesThatKey() throws IOException {
    Path file =
        Files.writeString(
            thaw.folder.resolve("ids.yaml"),
            "kafka: {bootstrap: '%s'}\nproxy: {node-ids: 1001-1040}".formatted(kafka.bootstrap()));
    assertThatThrownBy(() -> ProxyServer.start(ThawConfig.load(file), false))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("broker 1 is outside proxy.node-ids");
  }

  @Test
  void anUnreachableBrokerIsNamed() throws Exception {
    String nowhere = "127.0.0.1:" + FreePorts.take(1);
    String config =
        thaw.kafka(nowhere, Map.of("request.timeout.ms", 500, "default.api.timeout.ms", 1000))
            .entry("name: a, archive: {}")
            .plainConfigFile();
    try (ChildProcess archive = thaw("archive", "--once", "--config", config);
        ChildProcess serve = thaw("serve", "--config", config).awaitOutput("Thaw is ready")) {
      assertThat(archive.exitCode()).isEqualTo(1);
      assertThat(archive.stderr())
          .startsWith("thaw: cannot reach Kafka at " + nowhere)
          .hasLineCount(1);
      assertThat(serve.stderr()).contains("Cannot reach Kafka at " + nowhere);
    }
  }

  @Test
  void anUnreachableCatalogIsNamedWithoutItsPassword() throws Exception {
    String uri = "jdbc:postgresql://127.0.0.1:%d/lake".formatted(FreePorts.take(1));
    Path file =
        Files.writeString(
            thaw.folder.resolve("catalog.yaml"),
            "kafka: {bootstrap: '%s'}\ncatalog: {uri: '%s?user=me&password=hunter22', warehouse: w}\ntopics: [{name: a, archive: {}}]"
                .formatted(kafka.bootstrap(), uri));
    try (ChildProcess archive = thaw("archive", "--once", "--config", file.toString())) {
      assertThat(archive.exitCode()).isEqualTo(1);
      assertThat(archive.stderr())
          .startsWith("thaw: cannot open catalog thaw at " + uri)
          .doesNotContain("hunter22")
          .hasLineCount(1);
    }
  }

  private static ChildProcess thaw(String... arguments) throws IOException {
    return ChildProcess.java(Main.class, arguments);
  }
}
