package dev.thaw.demo;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;

/** A real single-node KRaft broker in this JVM. */
final class EmbeddedBroker implements AutoCloseable {
  private final KafkaRaftServer server;

  EmbeddedBroker(Path folder) throws IOException {
    Path data = folder.resolve("data");
    String controller = DemoPorts.HOST + ":" + DemoPorts.bindAndRelease(0);
    Properties properties = new Properties();
    properties.setProperty("node.id", String.valueOf(DemoPorts.NODE_ID));
    properties.setProperty("process.roles", "broker,controller");
    properties.setProperty(
        "listeners", "PLAINTEXT://" + DemoPorts.BROKER + ",CONTROLLER://" + controller);
    properties.setProperty("advertised.listeners", "PLAINTEXT://" + DemoPorts.BROKER);
    properties.setProperty("controller.listener.names", "CONTROLLER");
    properties.setProperty("controller.quorum.voters", DemoPorts.NODE_ID + "@" + controller);
    properties.setProperty("log.dirs", data.toString());
    // The bank's records are dated in the past, and only Thaw is to delete any.
    properties.setProperty("log.retention.ms", "-1");
    properties.setProperty("group.initial.rebalance.delay.ms", "0");
    properties.setProperty("log.cleaner.dedupe.buffer.size", String.valueOf(8 << 20));
    for (String key :
        List.of(
            "offsets.topic.replication.factor",
            "offsets.topic.num.partitions",
            "transaction.state.log.replication.factor",
            "transaction.state.log.min.isr",
            "transaction.state.log.num.partitions",
            "share.coordinator.state.topic.replication.factor",
            "share.coordinator.state.topic.min.isr",
            "share.coordinator.state.topic.num.partitions")) {
      properties.setProperty(key, "1");
    }

    if (!Files.exists(data.resolve("meta.properties"))) {
      format(folder, properties);
    }
    server = new KafkaRaftServer(KafkaConfig.fromProps(properties, false), Time.SYSTEM);
    server.startup();
  }

  @Override
  public void close() {
    server.shutdown();
    server.awaitShutdown();
  }

  private static void format(Path folder, Properties properties) throws IOException {
    Path file = Files.createDirectories(folder).resolve("format.properties");
    try (OutputStream out = Files.newOutputStream(file)) {
      properties.store(out, null);
    }
    StorageTool.execute(
        new String[] {"format", "-t", Uuid.randomUuid().toString(), "-c", file.toString()},
        new PrintStream(OutputStream.nullOutputStream()));
    Files.delete(file);
  }
}
