package dev.thaw.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.Programs;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.Uuid;

/** A Kafka 3 broker in a process of its own. */
final class OldBroker implements AutoCloseable {
  /** It starts no broker itself, and finds this one at the port of its node 1. */
  final KafkaCluster kafka = new KafkaCluster(0);

  private final ChildProcess process;

  OldBroker(Path folder) throws IOException, InterruptedException {
    int controller = FreePorts.take(1);
    String settings =
        Files.writeString(
                folder.resolve("broker.properties"),
                """
                node.id=1
                process.roles=broker,controller
                controller.quorum.voters=1@127.0.0.1:%d
                controller.listener.names=CONTROLLER
                listeners=PLAINTEXT://%s,CONTROLLER://127.0.0.1:%d
                log.dirs=%s
                log.retention.ms=-1
                auto.create.topics.enable=false
                offsets.topic.replication.factor=1
                offsets.topic.num.partitions=1
                transaction.state.log.replication.factor=1
                transaction.state.log.min.isr=1
                transaction.state.log.num.partitions=1
                group.initial.rebalance.delay.ms=0
                broker.heartbeat.interval.ms=300
                """
                    .formatted(controller, kafka.bootstrap(), controller, folder.resolve("log")))
            .toString();
    Path jars = Programs.client("kafka-3");
    String cluster = Uuid.randomUuid().toString();
    try (ChildProcess format =
        Programs.java(
            jars, List.of("kafka.tools.StorageTool", "format", "-t", cluster, "-c", settings))) {
      assertThat(format.exitCode()).as(format.stderr()).isZero();
    }
    process =
        Programs.java(
            jars, List.of("-Dorg.slf4j.simpleLogger.logFile=System.out", "kafka.Kafka", settings));
  }

  KafkaCluster awaitStart() {
    process.awaitOutput("Kafka Server started");
    return kafka;
  }

  @Override
  public void close() throws IOException {
    kafka.close();
    process.close();
  }
}
