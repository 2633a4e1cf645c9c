package dev.thaw.perf;

import dev.thaw.proxy.cli.Main;
import dev.thaw.proxy.config.Config;
import dev.thaw.testkit.Child;
import dev.thaw.testkit.KafkaCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A Java consumer with default settings reads one topic through Thaw, and from the broker. */
final class ReplaySpeed {
  private static final int WARM_UP_READS = 20;

  /** Code that runs once for each fetch is fully compiled only after some 15,000 of them. */
  private static final Map<String, Object> SMALL_FETCHES =
      Map.of("max.partition.fetch.bytes", 100_000);

  private ReplaySpeed() {}

  static Comparison measure(KafkaCluster kafka, Workload workload, int rounds)
      throws IOException, InterruptedException {
    Config config = workload.config();
    String proxy = config.proxy().listen().toString();
    Comparison comparison = new Comparison();
    for (int round = 0; round < rounds; round++) {
      // A new process each round, so that its cache holds none of the measured records.
      try (Child thaw =
          Child.java(
              List.of(),
              Main.class.getName(),
              "serve",
              "--no-archive",
              "--config",
              workload.configFile().toString())) {
        thaw.awaitOutput("Thaw is ready");
        warmUp(proxy, workload.warmUp());
        if (round == 0) {
          warmUp(kafka.bootstrap(), workload.warmUp());
        }
        comparison.round(
            "replay",
            () -> recordsPerSecond(proxy, workload.measured(), Map.of()),
            () -> recordsPerSecond(kafka.bootstrap(), workload.measured(), Map.of()));
        requireServedCold(config, workload.measured());
      }
    }
    return comparison;
  }

  private static void warmUp(String bootstrap, Workload.Topic topic) {
    for (int i = 0; i < WARM_UP_READS; i++) {
      recordsPerSecond(bootstrap, topic, i % 2 == 0 ? SMALL_FETCHES : Map.of());
    }
  }

  private static double recordsPerSecond(
      String bootstrap, Workload.Topic topic, Map<String, Object> settings) {
    Map<String, Object> properties = new HashMap<>(settings);
    properties.put("bootstrap.servers", bootstrap);
    List<TopicPartition> partition = List.of(new TopicPartition(topic.name(), 0));
    Tally tally = new Tally();
    try (Consumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(partition);
      consumer.seekToBeginning(partition);
      consumer.position(partition.get(0));
      long start = System.nanoTime();
      while (tally.count() < topic.produced().count()) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofSeconds(30));
        if (records.isEmpty()) {
          throw new IllegalStateException("no records came from " + bootstrap);
        }
        records.forEach(record -> tally.add(record.offset(), ByteBuffer.wrap(record.value())));
      }
      double seconds = (System.nanoTime() - start) / 1e9;
      tally.requireSameAs(topic.produced());
      return tally.count() / seconds;
    }
  }

  private static void requireServedCold(Config config, Workload.Topic topic)
      throws IOException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(config.http().url() + "/metrics")).build();
    String metrics =
        HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body();
    Matcher bytes =
        Pattern.compile("thaw_cold_bytes_total\\{topic=\"" + topic.name() + "\"} (\\S+)")
            .matcher(metrics);
    if (!bytes.find()
        || Double.parseDouble(bytes.group(1))
            < (double) topic.produced().count() * Workload.VALUE_BYTES) {
      throw new IllegalStateException("Thaw did not serve the records from Iceberg");
    }
  }
}
