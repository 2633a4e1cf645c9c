package dev.thaw.perf.latest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A topic of 200-byte JSON values, in a deployment of its own. Its first records have each key
 * once, and the later ones choose among the keys at random.
 */
final class KeyedTopic {
  private static final int PARTITIONS = 4;

  final TestTopic topic;
  final ThawDeployment deployment;
  final int keys;
  private final SplittableRandom random = new SplittableRandom(1);

  /** The amount of each key's newest record, to check answers with. */
  private final int[] amounts;

  private long sent;
  private boolean isConfigured;

  KeyedTopic(BenchmarkRig rig, int keys) throws IOException {
    this.topic = rig.kafka().newTopic("keyed", PARTITIONS);
    this.deployment = new ThawDeployment(rig);
    this.keys = keys;
    this.amounts = new int[keys];
  }

  static String entry(boolean hasLatest, String every) {
    return "key: json, value: json, latest: %s, archive: {every: %s}".formatted(hasLatest, every);
  }

  String name() {
    return ThawLayout.tableName(topic.name());
  }

  KeyedTopic send(long records) {
    Map<String, Object> batches =
        Map.of("batch.size", 256 << 10, "linger.ms", 50, "compression.type", "lz4");
    try (Producer<byte[], byte[]> producer =
        Clients.producer(topic.cluster().bootstrap(), batches)) {
      for (long last = sent + records; sent < last; sent++) {
        int key = sent < keys ? (int) sent : random.nextInt(keys);
        byte[] value = Workload.value(random, key);
        amounts[key] = amountIn(new String(value, UTF_8));
        producer.send(
            new ProducerRecord<>(topic.name(), ("{\"id\":" + key + "}").getBytes(UTF_8), value));
      }
    }
    return this;
  }

  /** Runs {@code thaw archive --once}, in this JVM. */
  void archive() {
    if (isConfigured) {
      deployment.archiveAgain();
    } else {
      deployment.archive(topic, entry(true, "5m"));
    }
    isConfigured = true;
  }

  long sum() {
    return Arrays.stream(amounts).asLongStream().sum();
  }

  private static int amountIn(String value) {
    int start = value.indexOf(':', value.indexOf("amount_cents")) + 1;
    return Integer.parseInt(value, start, value.indexOf(',', start), 10);
  }
}
