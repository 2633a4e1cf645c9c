package dev.thaw.perf.rig;

import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.util.List;

/** A topic with a workload in it. Closing it deletes the topic. */
public record FilledTopic(TestTopic topic, Workload workload, RecordChecksum produced)
    implements AutoCloseable {
  public String name() {
    return topic.name();
  }

  /** The size of its log. */
  public long bytesInKafka() {
    return KafkaCluster.get(topic.cluster().admin().describeLogDirs(List.of(1)).allDescriptions())
        .values()
        .stream()
        .flatMap(folders -> folders.values().stream())
        .flatMap(folder -> folder.replicaInfos().entrySet().stream())
        .filter(replica -> replica.getKey().topic().equals(name()))
        .mapToLong(replica -> replica.getValue().size())
        .sum();
  }

  @Override
  public void close() {
    KafkaCluster.get(topic.cluster().admin().deleteTopics(List.of(name())).all());
  }
}
