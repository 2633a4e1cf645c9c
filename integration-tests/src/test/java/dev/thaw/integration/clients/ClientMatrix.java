package dev.thaw.integration.clients;

import static dev.thaw.testkit.KafkaCluster.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.clients.Client.Start;
import dev.thaw.integration.replay.GappyTopic;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What every client must do in front of any broker. The topic's history starts and ends in a gap,
 * and what is expected was read from the broker before it was trimmed.
 */
@Tag("external")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ClientMatrix {
  TestThaw thaw;
  TestTopic topic;
  List<SeenRecord> records;
  private List<Long> watermarks;
  private long coldTime;

  abstract List<Client> clients();

  /** Fills the topic, and moves most of it to Iceberg with any others that {@code thaw} lists. */
  void serve(KafkaCluster kafka, TestThaw newThaw) {
    thaw = newThaw;
    GappyTopic writer = new GappyTopic(kafka, 2).aborted(5).plain(150).committed(20);
    coldTime = writer.now();
    topic = writer.plain(100).aborted(30).committed(20).aborted(5).topic;
    records = new ArrayList<>(topic.read());
    watermarks = topic.ends();
    thaw.topic(topic, TestThaw.TRIM).archive().start();
    assertThat(topic.starts()).isEqualTo(watermarks);

    // No transactions: kafka-python would show their markers.
    records.addAll(writer.plain(30).topic.read());
    records.sort(Comparator.comparingInt(SeenRecord::partition));
    assertThat(records).hasSize(2 * 320);
  }

  @AfterAll
  void stopThaw() {
    thaw.close();
  }

  @ParameterizedTest
  @MethodSource("clients")
  void replaysFromColdIntoHot(Client client) throws Exception {
    assertReads(client, topic, Start.BEGINNING, records);
  }

  @ParameterizedTest
  @MethodSource("clients")
  void seeksByTime(Client client) throws Exception {
    List<SeenRecord> since = new ArrayList<>();
    for (int partition = 0; partition < topic.partitionCount(); partition++) {
      since.addAll(of(partition).dropWhile(record -> record.timestamp() < coldTime).toList());
    }
    assertThat(since).as("times are unsorted").anyMatch(record -> record.timestamp() < coldTime);
    assertReads(client, topic, Start.time(coldTime), since);
  }

  @ParameterizedTest
  @MethodSource("clients")
  void resumesAGroupAtItsColdOffset(Client client) throws Exception {
    String group = topic.name() + "-" + client;
    List<String> first = client.read(thaw.bootstrap(), topic, 200, Start.group(group));
    assertThat(
            get(
                topic
                    .cluster()
                    .admin()
                    .listConsumerGroupOffsets(group)
                    .partitionsToOffsetAndMetadata()))
        .isNotEmpty()
        .allSatisfy(
            (partition, committed) ->
                assertThat(committed.offset()).isLessThan(watermarks.get(partition.partition())));

    List<String> rest =
        client.read(thaw.bootstrap(), topic, records.size() - 200, Start.group(group));

    assertThat(Client.byPartition(Stream.concat(first.stream(), rest.stream())))
        .isEqualTo(Client.lines(records));
  }

  void assertReads(Client client, TestTopic from, Start start, List<SeenRecord> expected)
      throws Exception {
    assertThat(client.read(thaw.bootstrap(), from, expected.size(), start))
        .isEqualTo(Client.lines(expected));
  }

  private Stream<SeenRecord> of(int partition) {
    return records.stream().filter(record -> record.partition() == partition);
  }
}
