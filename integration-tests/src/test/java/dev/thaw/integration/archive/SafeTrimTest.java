package dev.thaw.integration.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.integration.support.WatchedBroker;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Test;

/** What trimming waits for. */
class SafeTrimTest extends EndToEnd {
  private final TestTopic topic = kafka.newTopic("safe", 1);

  @Test
  void aStoppedGroupHoldsItBackUnlessItIsListedAsUsingThaw() {
    String group = "nightly-" + topic.name();
    commit(group, topic.append(1000), 400);

    thaw.topic(topic, TestThaw.TRIM).archive();
    assertThat(topic.starts()).containsExactly(400L);
    assertThat(assertSucceeds("status")).contains("beyond offset 400", group);

    thaw.reconfigure()
        .topic(topic, "archive: {trim-kafka: {keep-records: 0, groups-using-thaw: [nightly-*]}}")
        .archive();
    assertThat(topic.starts()).containsExactly(1000L);
  }

  @Test
  void aRunningArchiverFollowsTheGroupsCommits() {
    commit(topic.name(), topic.append(10), 4);
    thaw.topic(topic, "archive: {every: 100ms, trim-kafka: {keep-records: 0}}").startWithArchiver();
    await().atMost(Duration.ofSeconds(30)).until(() -> topic.starts().get(0) > 0);
    assertThat(topic.starts()).containsExactly(4L);

    commit(topic.name(), topic, 7);
    await().until(() -> topic.starts().get(0) > 4);
    assertThat(topic.starts()).containsExactly(7L);
  }

  /**
   * Archivers that start together on a new catalog may each make an id, and the last one stands.
   */
  @Test
  void aGroupThatThisDeploymentsArchiversHaveLeftHoldsNothing() {
    thaw.topic(topic.append(3), "archive: {every: 100ms}").startWithArchiver();
    await()
        .atMost(Duration.ofSeconds(30))
        .ignoreExceptions()
        .until(
            () ->
                KafkaCluster.get(
                            kafka
                                .admin()
                                .listConsumerGroupOffsets(
                                    thaw.config().archiver().findGroup(thaw.catalog()))
                                .partitionsToOffsetAndMetadata())
                        .get(topic.partition(0))
                        .offset()
                    == 3);
    thaw.close();
    ((SupportsNamespaces) thaw.catalog())
        .setProperties(Namespace.of("coldset"), Map.of("thaw.archiver-group", "another"));

    thaw.reconfigure().topic(topic.append(2), TestThaw.TRIM).archive();

    assertThat(topic.starts()).containsExactly(5L);
  }

  @Test
  void allTopicsShareOneLookAtTheGroups() throws IOException {
    List<TestTopic> topics =
        Stream.generate(() -> kafka.newTopic("safe", 1).append(1)).limit(3).toList();
    try (WatchedBroker broker = new WatchedBroker(kafka, true)) {
      topics.forEach(each -> thaw.topic(each, TestThaw.TRIM));
      thaw.kafka(broker.bootstrap(), Map.of()).archive();

      assertThat(topics).allMatch(each -> each.starts().equals(List.of(1L)));
      assertThat(broker.requests(ApiKeys.LIST_GROUPS)).isEqualTo(1);
    }
  }

  @Test
  void nothingIsTrimmedWithoutTopicIdsAndARecreatedTopicIsNoticed() throws IOException {
    try (WatchedBroker broker = new WatchedBroker(kafka, false)) {
      thaw.kafka(broker.bootstrap(), Map.of()).topic(topic.append(100), TestThaw.TRIM).archive();
      assertThat(topic.starts()).containsExactly(0L);
      assertThat(assertSucceeds("doctor")).contains("no topic id");
      assertThat(assertSucceeds("status")).contains("without topic ids");

      TestTopic reborn = topic.recreate().append(150);
      assertFails("archive --once", "re-created");
      thaw.kafka(kafka.bootstrap(), Map.of());
      assertFails("archive --once", "re-created");
      assertThat(reborn.starts()).containsExactly(0L);
      assertThat(thaw.rows(topic)).hasSize(100);
    }
  }

  @Test
  void aBrokerThatGainsIdsHasTheSameTopic() throws IOException {
    try (WatchedBroker broker = new WatchedBroker(kafka, false)) {
      thaw.kafka(broker.bootstrap(), Map.of()).topic(topic.append(10), TestThaw.TRIM).archive();
    }
    topic.append(5);

    thaw.kafka(kafka.bootstrap(), Map.of()).archive().start();

    assertThat(topic.starts()).containsExactly(15L);
    assertThat(SeenRecord.offsets(thaw.read(topic))).isEqualTo(range(0, 15));
    assertThat(thaw.table(topic).properties())
        .containsEntry("thaw.topic-id", topic.id().toString());
  }

  /** As Flink does, without ever joining the group. */
  private void commit(String group, TestTopic read, long offset) {
    try (var consumer = Clients.consumer(kafka.bootstrap(), Map.of("group.id", group))) {
      consumer.assign(read.partitions());
      consumer.commitSync(Map.of(read.partition(0), new OffsetAndMetadata(offset)));
    }
  }
}
