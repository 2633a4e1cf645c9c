package dev.thaw.integration.clients;

import static dev.thaw.testkit.KafkaCluster.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.clients.Client.Start;
import dev.thaw.integration.replay.GappyTopic;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every client, in front of the current broker. */
class ClientsTest extends ClientMatrix {
  private static final List<String> CODECS = List.of("gzip", "snappy", "lz4", "zstd");

  private final KafkaCluster kafka = KafkaCluster.shared();
  private TestTopic endsInAGap;
  private TestTopic onlyAGap;
  private final Map<String, TestTopic> plainInKafka = new HashMap<>();
  private final Map<String, TestTopic> compressedInKafka = new HashMap<>();
  private List<SeenRecord> compressed;

  @BeforeAll
  void start(@TempDir Path folder) {
    endsInAGap = new GappyTopic(kafka, 1).plain(3).aborted(3).topic;
    onlyAGap = new GappyTopic(kafka, 1).aborted(3).topic;
    TestThaw listing =
        new TestThaw(folder, kafka.bootstrap())
            .topic(endsInAGap, TestThaw.TRIM)
            .topic(onlyAGap, TestThaw.TRIM);
    for (String codec : CODECS) {
      plainInKafka.put(codec, new GappyTopic(kafka, 1).plain(3000).aborted(3).topic);
      compressedInKafka.put(
          codec,
          new GappyTopic(kafka, 1, Map.of("compression.type", codec)).plain(3000).aborted(3).topic);
      compressed = plainInKafka.get(codec).read();
      String settings = "compression: %s, %s".formatted(codec, TestThaw.TRIM);
      listing
          .topic(plainInKafka.get(codec), settings)
          .topic(compressedInKafka.get(codec), settings);
    }
    serve(kafka, listing);
  }

  /** KafkaJS and kafka-python have only gzip, and an id that does not give them away. */
  @ParameterizedTest
  @MethodSource("oneOfEachLibrary")
  void getsACodecThatItCanTakeWhereKafkaHasNone(Client client) throws Exception {
    for (String codec : CODECS) {
      assertThat(bytesToRead(client, plainInKafka.get(codec)))
          .as("bytes of %s, where a plain record takes over 50", codec)
          .isLessThan(3000 * 36);
    }
  }

  @ParameterizedTest
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {
        "KAFKAJS",
        "KAFKA_PYTHON",
        "JAVA_4_NEW_GROUP_PROTOCOL",
        "LIBRDKAFKA_NEW_GROUP_PROTOCOL"
      })
  void readsEveryCodec(Client client) throws Exception {
    Set<Double> sizes = new HashSet<>();
    for (String codec : CODECS) {
      sizes.add(bytesToRead(client, compressedInKafka.get(codec)));
    }
    assertThat(sizes).as("no codec took the place of another").hasSameSizeAs(CODECS);
  }

  private double bytesToRead(Client client, TestTopic topic) throws Exception {
    double before = thaw.metric("thaw_cold_bytes_total", topic);
    assertReads(client, topic, Start.BEGINNING, compressed);
    return thaw.metric("thaw_cold_bytes_total", topic) - before;
  }

  @Override
  List<Client> clients() {
    return List.copyOf(EnumSet.complementOf(EnumSet.of(Client.KAFKAJS_WITH_CODECS)));
  }

  @Test
  void groupsThatResumeInAGapWhileKafkaIsEmptyGetTheNextRecord() throws Exception {
    assertGetTheNextRecord(endsInAGap, 4, oneOfEachLibrary());
  }

  @Test
  void soDoThoseWhoseWholeHistoryIsAGap() throws Exception {
    Set<Client> clients = oneOfEachLibrary();
    // It takes the last record of every reply, and here there is none to stretch over the gap.
    clients.remove(Client.KAFKA_PYTHON);
    assertGetTheNextRecord(onlyAGap, 0, clients);
  }

  private static Set<Client> oneOfEachLibrary() {
    return EnumSet.complementOf(
        EnumSet.of(
            Client.JAVA_4_NEW_GROUP_PROTOCOL,
            Client.LIBRDKAFKA_NEW_GROUP_PROTOCOL,
            Client.KAFKAJS_WITH_CODECS));
  }

  private void assertGetTheNextRecord(TestTopic idle, long offset, Set<Client> clients)
      throws Exception {
    Map<Client, ChildProcess> waiting = new EnumMap<>(Client.class);
    try {
      for (Client client : clients) {
        String group = idle.name() + "-" + client;
        get(
            kafka
                .admin()
                .alterConsumerGroupOffsets(
                    group, Map.of(idle.partition(0), new OffsetAndMetadata(offset)))
                .all());
        double before = thaw.metric("thaw_cold_bytes_total", idle);
        waiting.put(client, client.start(thaw.bootstrap(), idle, 1, Start.group(group)));
        await(client + " is told of the gap")
            .atMost(Duration.ofSeconds(60))
            .until(() -> thaw.metric("thaw_cold_bytes_total", idle) > before);
      }

      List<String> next = Client.lines(idle.append(1).read());
      for (Client client : clients) {
        assertThat(Client.output(waiting.get(client))).as("%s", client).isEqualTo(next);
      }
    } finally {
      for (ChildProcess child : waiting.values()) {
        child.close();
      }
    }
  }
}
