package dev.thaw.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.filter.Sales;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every client gets over a filtered topic's gaps: at its start, between matches and at its end. */
@Tag("external")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FilteredClientsTest {
  private final KafkaCluster kafka = KafkaCluster.shared();
  private TestThaw thaw;
  private TestTopic some;
  private TestTopic none;
  private List<SeenRecord> matches;

  @BeforeAll
  void start(@TempDir Path folder) {
    TestTopic source = Sales.send(Sales.topic(kafka, 2), 1, 10);
    thaw = new TestThaw(folder, kafka.bootstrap()).topic(source, Sales.ARCHIVED);
    List<SeenRecord> all = new ArrayList<>(Sales.send(source, 10, 205).read());
    thaw.archive();
    all.addAll(Sales.send(source, 205, 305).read());
    matches = Sales.fromEu(all);
    String someName = Sales.filter(thaw, source, "eu", Sales.EU);
    String noneName = Sales.filter(thaw, source, "none", "where: id < 0");
    thaw.start();
    some = kafka.topic(someName);
    none = kafka.topic(noneName);
  }

  @AfterAll
  void stop() {
    thaw.close();
  }

  static List<Client> clients() {
    return List.copyOf(EnumSet.complementOf(EnumSet.of(Client.KAFKAJS_WITH_CODECS)));
  }

  @ParameterizedTest
  @MethodSource("clients")
  void readsTheMatchesInAGroup(Client client) throws Exception {
    assertThat(
            client.read(
                thaw.bootstrap(), some, matches.size(), Client.Start.group(some.name() + client)))
        .isEqualTo(Client.lines(matches));
  }

  @ParameterizedTest
  @MethodSource("clients")
  void waitsInAGapThatBeginsAtOffsetZeroAndGetsTheFirstMatch(Client client) throws Exception {
    TestTopic source = Sales.send(Sales.topic(kafka, 1), 1, 10);
    String name = Sales.filter(thaw, source, "eu", Sales.EU + ", value: json");
    thaw.saveServedConfig();
    TestTopic late = kafka.topic(name);

    try (ChildProcess waiting = client.start(thaw.bootstrap(), late, 1, Client.Start.BEGINNING)) {
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> thaw.metric("thaw_cold_bytes_total", late) > 0);
      List<SeenRecord> first = Sales.fromEu(Sales.send(source, 10, 12).read());
      assertThat(Client.output(waiting)).isEqualTo(Client.lines(first));
    }
  }

  @Test
  void kcatEndsWhileRecordsThatDoNotMatchKeepArriving() throws Exception {
    TestTopic source = Sales.send(Sales.topic(kafka, 2), 0, 30);
    String name = Sales.filter(thaw, source, "eu", Sales.EU + ", value: json");
    thaw.saveServedConfig();
    kafka.topic(name);

    try (Producer<byte[], byte[]> producer =
            Clients.producer(kafka.bootstrap(), Map.of("linger.ms", 0));
        ChildProcess kcat =
            new ChildProcess(
                List.of("kcat", "-b", thaw.bootstrap(), "-C", "-t", name, "-e", "-q"))) {
      await()
          .atMost(Duration.ofSeconds(30))
          .pollInterval(Duration.ofMillis(5))
          .until(
              () -> {
                Clients.send(
                    producer, List.of(Sales.record(source, 0, 1), Sales.record(source, 1, 1)));
                return !kcat.process().isAlive();
              });
      assertThat(kcat.exitCode()).isZero();
      assertThat(kcat.stdout().lines()).hasSize(6);
    }
  }

  @Test
  void kcatEndsAndItsGroupsLagIsZeroWhereNothingMatches() throws Exception {
    for (List<String> mode :
        List.of(
            List.of("-C", "-t", none.name()),
            List.of("-Xauto.offset.reset=earliest", "-G", none.name(), none.name()))) {
      try (ChildProcess kcat =
          new ChildProcess(
              Stream.concat(Stream.of("kcat", "-b", thaw.bootstrap(), "-e", "-q"), mode.stream())
                  .toList())) {
        assertThat(Client.output(kcat)).isEmpty();
      }
    }

    assertThat(
            KafkaCluster.get(
                    kafka
                        .admin()
                        .listConsumerGroupOffsets(none.name())
                        .partitionsToOffsetAndMetadata())
                .values())
        .extracting(OffsetAndMetadata::offset)
        .containsExactly(304L, 304L);
  }
}
