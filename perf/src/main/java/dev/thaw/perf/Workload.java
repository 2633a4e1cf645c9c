package dev.thaw.perf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.proxy.cli.Main;
import dev.thaw.proxy.config.Config;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Two topics, in Kafka and in Iceberg: one to measure on, and one to warm up the JIT. */
record Workload(Path configFile, Topic measured, Topic warmUp) {
  static final int VALUE_BYTES = 200;

  private static final int WARM_UP_RECORDS = 1_000_000;
  private static final List<String> WORDS =
      List.of(
          "coffee", "rent", "salary", "ticket", "refund", "market", "online", "station", "monthly",
          "gift", "dinner", "books", "garden", "travel");

  record Topic(String name, Tally produced) {}

  static Workload create(KafkaCluster kafka, Path folder, int records) throws IOException {
    Topic measured = produce(kafka.create(new NewTopic("measured", 1, (short) 1)), records);
    Topic warmUp =
        produce(
            kafka.create(new NewTopic("warmup", 1, (short) 1)), Math.min(records, WARM_UP_RECORDS));
    int port = FreePorts.take(4);
    Path configFile = folder.resolve("thaw.yaml");
    // With archive-end, Iceberg serves the very records that the broker still has.
    Files.writeString(
        configFile,
        """
        kafka: {bootstrap: "%s"}
        http: {listen: "127.0.0.1:%d"}
        proxy: {listen: "127.0.0.1:%d"}
        topics:
          - {name: measured, watermark: archive-end, archive: {}}
          - {name: warmup, watermark: archive-end, archive: {}}
        """
            .formatted(kafka.bootstrap(), port, port + 1));
    Workload workload = new Workload(configFile, measured, warmUp);
    archive(configFile);
    return workload;
  }

  static void archive(Path configFile) {
    System.err.println("Archiving");
    if (Main.commandLine().execute("archive", "--once", "--config", configFile.toString()) != 0) {
      throw new IllegalStateException("archiving failed");
    }
  }

  Config config() {
    return Config.load(configFile);
  }

  /** Spreads the records evenly over the partitions. */
  static Topic produce(TestTopic topic, int records) {
    String name = topic.name();
    System.err.printf(Locale.ROOT, "Producing %,d records to %s%n", records, name);
    SplittableRandom random = new SplittableRandom(records);
    Tally tally = new Tally();
    // Large, uncompressed batches are the broker's best case.
    try (Producer<byte[], byte[]> producer =
        Clients.producer(
            topic.cluster().bootstrap(), Map.of("batch.size", 256 * 1024, "linger.ms", 50))) {
      for (int offset = 0; offset < records; offset++) {
        byte[] value = value(random, offset);
        tally.add(offset, ByteBuffer.wrap(value));
        producer.send(
            new ProducerRecord<>(
                name,
                (int) ((long) offset * topic.partitionCount() / records),
                ("account-" + random.nextInt(100_000)).getBytes(UTF_8),
                value));
      }
    }
    return new Topic(name, tally);
  }

  static byte[] value(SplittableRandom random, long id) {
    StringBuilder json = new StringBuilder("{\"id\":").append(id);
    json.append(",\"reference\":\"").append(new UUID(random.nextLong(), random.nextLong()));
    json.append("\",\"amount_cents\":").append(random.nextInt(1_000_000));
    json.append(",\"currency\":\"EUR\",\"status\":\"settled\",\"note\":\"");
    while (json.length() < VALUE_BYTES) {
      json.append(WORDS.get(random.nextInt(WORDS.size()))).append(' ');
    }
    json.setLength(VALUE_BYTES - 2);
    return json.append("\"}").toString().getBytes(UTF_8);
  }
}
