package dev.thaw.proxy.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import org.junit.jupiter.api.Test;

class StandInTopicsTest {
  @Test
  void theRevisionRisesOnlyWhenATopicBeginsOrCeasesToHoldData() {
    KafkaCluster kafka = KafkaCluster.shared();
    StandInTopics stubs = new StandInTopics(kafka.admin(), () -> true);
    TestTopic topic = kafka.newTopic("stub", 1);

    stubs.describe(topic.name()).join();
    assertThat(stubs.revision()).isZero();

    stubs.describe(topic.append(1).name()).join();
    stubs.describe(topic.name()).join();
    assertThat(stubs.revision()).isOne();

    stubs.describe(topic.recreate().name()).join();
    assertThat(stubs.revision()).isEqualTo(2);
  }
}
