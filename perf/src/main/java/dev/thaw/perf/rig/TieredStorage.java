package dev.thaw.perf.rig;

import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** Kafka's own tiered storage (KIP-405), with its plug-in for a local folder. */
public final class TieredStorage {
  private TieredStorage() {}

  static Map<String, String> brokerProperties(Path folder) throws IOException {
    return Map.of(
        "remote.log.storage.system.enable", "true",
        "remote.log.storage.manager.class.name",
            "org.apache.kafka.server.log.remote.storage.LocalTieredStorage",
        "rsm.config.dir", Files.createDirectories(folder).toString(),
        "remote.log.metadata.manager.listener.name", "PLAINTEXT",
        "rlmm.config.remote.log.metadata.topic.replication.factor", "1",
        "rlmm.config.remote.log.metadata.topic.min.isr", "1",
        "rlmm.config.remote.log.metadata.topic.num.partitions", "1",
        "remote.log.manager.task.interval.ms", "1000",
        "log.retention.check.interval.ms", "1000");
  }

  public static FilledTopic create(KafkaCluster kafka, Workload workload) {
    return workload.fill(
        kafka.newTopic(
            "tiered",
            workload.partitions(),
            Map.of(
                "remote.storage.enable", "true",
                "segment.bytes", String.valueOf(16 << 20),
                "retention.ms", "-1",
                "local.retention.ms", "1000")));
  }

  /** Until then reads would stay local, and nothing would say so. */
  public static void awaitNothingLocal(FilledTopic filled) {
    TestTopic topic = filled.topic();
    await().atMost(Duration.ofMinutes(5)).until(() -> topic.localStarts().equals(topic.ends()));
  }
}
