package dev.thaw.integration.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.Programs;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.Postgres;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A Kafka Connect worker in which several of Debezium's connectors capture one table. */
final class Debezium implements AutoCloseable {
  private final Map<String, TestTopic> topics = new LinkedHashMap<>();
  private final ChildProcess worker;

  /** {@code connectors} has each one's own properties, by its name. */
  Debezium(
      Path folder,
      KafkaCluster kafka,
      Postgres postgres,
      String table,
      int partitions,
      Map<String, String> connectors)
      throws IOException {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-Djava.io.tmpdir=" + folder,
                "-Duser.timezone=UTC",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "org.apache.kafka.connect.cli.ConnectStandalone",
                Files.writeString(folder.resolve("worker.properties"), worker(folder, kafka))
                    .toString()));
    for (Map.Entry<String, String> connector : connectors.entrySet()) {
      String name = connector.getKey();
      TestTopic topic = kafka.newTopic(name, partitions);
      topics.put(name, topic);
      String properties = connector(name, postgres, table, topic) + connector.getValue();
      arguments.add(Files.writeString(folder.resolve(name + ".properties"), properties).toString());
    }
    worker = Programs.java(Programs.connect().resolve("worker"), arguments);
  }

  TestTopic topic(String connector) {
    return topics.get(connector);
  }

  /** Waits until each connector has written that many. */
  void awaitRecords(long count) {
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(
            () ->
                assertThat(topics.values())
                    .as(worker::stderr)
                    .allSatisfy(topic -> assertThat(topic.ends()).containsExactly(count)));
  }

  @Override
  public void close() throws IOException {
    worker.close();
  }

  private static String worker(Path folder, KafkaCluster kafka) {
    return """
    bootstrap.servers=%s
    listeners=http://127.0.0.1:%d
    plugin.path=%s
    plugin.discovery=service_load
    offset.storage.file.filename=%s
    key.converter=org.apache.kafka.connect.json.JsonConverter
    value.converter=org.apache.kafka.connect.json.JsonConverter
    """
        .formatted(
            kafka.bootstrap(),
            FreePorts.take(1),
            Programs.connect().resolve("debezium"),
            folder.resolve("offsets"));
  }

  private static String connector(String name, Postgres postgres, String table, TestTopic topic) {
    return """
    name=%1$s
    connector.class=io.debezium.connector.postgresql.PostgresConnector
    database.hostname=127.0.0.1
    database.port=%2$d
    database.user=%3$s
    database.password=%4$s
    database.dbname=postgres
    plugin.name=pgoutput
    slot.name=%1$s
    publication.name=%1$s
    table.include.list=public.%5$s
    topic.prefix=%1$s
    transforms=route
    transforms.route.type=org.apache.kafka.connect.transforms.RegexRouter
    transforms.route.regex=.*
    transforms.route.replacement=%6$s
    value.converter=org.apache.kafka.connect.json.JsonConverter
    """
        .formatted(name, postgres.port(), Postgres.USER, Postgres.PASSWORD, table, topic.name());
  }
}
