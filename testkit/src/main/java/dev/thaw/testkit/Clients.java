package dev.thaw.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Stock Java clients. */
public final class Clients {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private Clients() {}

  public static Producer<byte[], byte[]> producer(String bootstrap, Map<String, ?> extra) {
    Map<String, Object> properties =
        new HashMap<>(
            Map.of(
                "bootstrap.servers",
                bootstrap,
                "max.request.size",
                16 << 20,
                "retry.backoff.ms",
                10));
    properties.putAll(extra);
    return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /**
   * Returns a consumer of committed records, which throws where a default consumer would silently
   * reset its offset.
   */
  public static Consumer<byte[], byte[]> consumer(String bootstrap, Map<String, ?> extra) {
    Map<String, Object> properties =
        new HashMap<>(
            Map.of(
                "bootstrap.servers",
                bootstrap,
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "none",
                "enable.auto.commit",
                false,
                "fetch.max.wait.ms",
                100));
    properties.putAll(extra);
    return new KafkaConsumer<>(
        properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  public static void send(
      Producer<byte[], byte[]> producer, List<ProducerRecord<byte[], byte[]>> records) {
    List<Future<RecordMetadata>> sent = records.stream().map(producer::send).toList();
    producer.flush();
    for (Future<RecordMetadata> result : sent) {
      try {
        result.get();
      } catch (InterruptedException | ExecutionException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  /**
   * Reads the topic to its present end. The result is by partition, and then in order of arrival.
   */
  public static List<SeenRecord> readAll(String bootstrap, TestTopic topic, Map<String, ?> extra) {
    try (Consumer<byte[], byte[]> consumer = consumer(bootstrap, extra)) {
      consumer.assign(topic.partitions());
      consumer.seekToBeginning(topic.partitions());
      return readToEnd(consumer);
    }
  }

  public static List<SeenRecord> readToEnd(Consumer<byte[], byte[]> consumer) {
    Map<TopicPartition, Long> ends = consumer.endOffsets(consumer.assignment());
    List<SeenRecord> records =
        pollUntil(
            consumer,
            seen ->
                ends.entrySet().stream()
                    .allMatch(end -> consumer.position(end.getKey()) >= end.getValue()));
    records.sort(Comparator.comparingInt(SeenRecord::partition));
    return records;
  }

  public static List<SeenRecord> pollUntil(
      Consumer<byte[], byte[]> consumer, Predicate<List<SeenRecord>> done) {
    List<SeenRecord> records = new ArrayList<>();
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!done.test(records)) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("the consumer is stuck after " + records.size() + " records");
      }
      consumer.poll(Duration.ofMillis(50)).forEach(record -> records.add(SeenRecord.of(record)));
    }
    return records;
  }
}
