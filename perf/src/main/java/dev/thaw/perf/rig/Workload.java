package dev.thaw.perf.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** What a topic is filled with: seeded JSON with random ids, amounts and words, and short keys. */
public record Workload(int records, int valueBytes, int partitions, String compression) {
  public static final int SMALL = 200;
  public static final int LARGE = 2000;
  private static final List<String> WORDS =
      List.of(
          "coffee", "rent", "salary", "ticket", "refund", "market", "online", "station", "monthly",
          "gift", "dinner", "books", "garden", "travel");

  /** Small records, not compressed. */
  public static Workload plain(int records, int partitions) {
    return new Workload(Math.max(records, partitions), SMALL, partitions, "none");
  }

  /** Every combination, each with the bytes of that many small records. */
  public static List<Workload> all(int smallRecords) {
    List<Workload> all = new ArrayList<>();
    for (int size : List.of(SMALL, LARGE)) {
      for (int partitions : List.of(1, 16)) {
        for (String compression : List.of("none", "zstd")) {
          all.add(
              new Workload(
                  Math.max(partitions, smallRecords / (size / SMALL)),
                  size,
                  partitions,
                  compression));
        }
      }
    }
    return all;
  }

  /** Of the values. */
  public double megabytes() {
    return (double) records * valueBytes / 1e6;
  }

  /** One that every partition has, and not so near its end that a consumer would wait there. */
  public long randomOffset(SplittableRandom random) {
    return random.nextLong(Math.max(1, records / partitions * 9L / 10));
  }

  public String label() {
    return "%d B, %d partition%s, %s"
        .formatted(
            valueBytes,
            partitions,
            partitions == 1 ? "" : "s",
            compression.equals("none") ? "uncompressed" : compression);
  }

  public FilledTopic create(KafkaCluster kafka) {
    return fill(kafka.newTopic("replayed", partitions));
  }

  /** Spreads the records evenly over the partitions. */
  public FilledTopic fill(TestTopic topic) {
    System.err.printf(Locale.ROOT, "Producing %,d records: %s%n", records, label());
    return new FilledTopic(topic, this, send(topic.cluster().bootstrap(), topic));
  }

  /** As a producer with default batches fills it, writing to each partition in turn. */
  public FilledTopic createWithDefaultBatches(KafkaCluster kafka) {
    TestTopic topic = kafka.newTopic("replayed", partitions);
    return new FilledTopic(
        topic, this, send(kafka.bootstrap(), topic, Map.of("compression.type", compression)));
  }

  public RecordChecksum send(String bootstrap, TestTopic topic) {
    // Large batches are the broker's best case.
    return send(
        bootstrap,
        topic,
        Map.of("batch.size", 256 * 1024, "linger.ms", 50, "compression.type", compression));
  }

  private RecordChecksum send(String bootstrap, TestTopic topic, Map<String, ?> settings) {
    SplittableRandom random = new SplittableRandom(records);
    RecordChecksum tally = new RecordChecksum(partitions);
    try (Producer<byte[], byte[]> producer = Clients.producer(bootstrap, settings)) {
      for (int id = 0; id < records; id++) {
        byte[] value = value(random, id, valueBytes);
        tally.add(ByteBuffer.wrap(value));
        producer.send(
            new ProducerRecord<>(
                topic.name(), (int) ((long) id * partitions / records), key(random), value));
      }
    }
    return tally;
  }

  public static byte[] key(SplittableRandom random) {
    return ("account-" + random.nextInt(100_000)).getBytes(UTF_8);
  }

  public static byte[] value(SplittableRandom random, long id) {
    return value(random, id, SMALL);
  }

  public static byte[] value(SplittableRandom random, long id, int bytes) {
    StringBuilder json = new StringBuilder(bytes + 16).append("{\"id\":").append(id);
    json.append(",\"reference\":\"").append(new UUID(random.nextLong(), random.nextLong()));
    json.append("\",\"amount_cents\":").append(random.nextInt(1_000_000));
    json.append(",\"currency\":\"EUR\",\"status\":\"settled\",\"note\":\"");
    json.append(words(random, bytes - json.length() - 2));
    return json.append("\"}").toString().getBytes(UTF_8);
  }

  public static String words(SplittableRandom random, int length) {
    StringBuilder text = new StringBuilder(length + 16);
    while (text.length() < length) {
      text.append(WORDS.get(random.nextInt(WORDS.size()))).append(' ');
    }
    return text.substring(0, length);
  }
}
