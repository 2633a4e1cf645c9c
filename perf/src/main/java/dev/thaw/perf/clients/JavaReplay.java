package dev.thaw.perf.clients;

import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.RecordChecksum;
import dev.thaw.testkit.Clients;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** The Java consumer, with default settings. */
public final class JavaReplay {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private JavaReplay() {}

  public static Consumer<byte[], byte[]> consumer(String bootstrap) {
    return new KafkaConsumer<>(
        Map.of("bootstrap.servers", bootstrap),
        new ByteArrayDeserializer(),
        new ByteArrayDeserializer());
  }

  /** In MB of values a second, from the first fetch. */
  public static double speed(String bootstrap, FilledTopic filled) {
    List<TopicPartition> partitions = filled.topic().partitions();
    RecordChecksum tally = new RecordChecksum(partitions.size());
    try (Consumer<byte[], byte[]> consumer = consumer(bootstrap)) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      partitions.forEach(consumer::position);
      long start = System.nanoTime();
      while (tally.count() < filled.produced().count()) {
        for (ConsumerRecord<byte[], byte[]> record : poll(consumer)) {
          tally.add(record.partition(), record.offset(), ByteBuffer.wrap(record.value()));
        }
      }
      double seconds = (System.nanoTime() - start) / 1e9;
      tally.requireSameAs(filled.produced());
      return filled.workload().megabytes() / seconds;
    }
  }

  /** Reads the topic with several consumers at once, each of its share of the partitions. */
  public static double speedOfGroup(
      String bootstrap, FilledTopic filled, int members, int fetchLimit) {
    List<Long> ends = filled.topic().ends();
    long start = System.nanoTime();
    List<CompletableFuture<RecordChecksum>> shares =
        IntStream.range(0, members)
            .mapToObj(
                member ->
                    filled.topic().partitions().stream()
                        .filter(one -> one.partition() % members == member)
                        .toList())
            .map(
                own ->
                    CompletableFuture.supplyAsync(
                        () -> read(bootstrap, own, ends, fetchLimit),
                        task -> new Thread(task).start()))
            .toList();
    RecordChecksum all = new RecordChecksum(0);
    shares.forEach(share -> all.addAll(share.join()));
    double seconds = (System.nanoTime() - start) / 1e9;
    all.requireSameAs(filled.produced());
    return filled.workload().megabytes() / seconds;
  }

  private static RecordChecksum read(
      String bootstrap, List<TopicPartition> partitions, List<Long> ends, int fetchLimit) {
    RecordChecksum tally = new RecordChecksum(ends.size());
    long count = partitions.stream().mapToLong(partition -> ends.get(partition.partition())).sum();
    try (Consumer<byte[], byte[]> consumer =
        Clients.consumer(bootstrap, Map.of("max.partition.fetch.bytes", fetchLimit))) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      while (tally.count() < count) {
        for (ConsumerRecord<byte[], byte[]> record : poll(consumer)) {
          tally.add(record.partition(), record.offset(), ByteBuffer.wrap(record.value()));
        }
      }
    }
    return tally;
  }

  /** The median time from a seek to its first record, over seeks that the seed decides. */
  public static double seekMillis(String bootstrap, FilledTopic filled, int seeks, long seed) {
    List<TopicPartition> partitions = filled.topic().partitions();
    SplittableRandom random = new SplittableRandom(seed);
    RoundFigures millis = new RoundFigures();
    try (Consumer<byte[], byte[]> consumer = consumer(bootstrap)) {
      for (int i = 0; i < seeks; i++) {
        long offset = filled.workload().randomOffset(random);
        TopicPartition partition = partitions.get(random.nextInt(partitions.size()));
        consumer.assign(List.of(partition));
        // Behind the fetch that the last poll sent ahead, which would hold up this one.
        consumer.endOffsets(List.of(partition));
        long start = System.nanoTime();
        consumer.seek(partition, offset);
        long first = poll(consumer).iterator().next().offset();
        millis.add((System.nanoTime() - start) / 1e6);
        if (first != offset) {
          throw new IllegalStateException("a seek to " + offset + " landed at " + first);
        }
      }
    }
    return millis.median();
  }

  /** Throws if no records come. */
  public static ConsumerRecords<byte[], byte[]> poll(Consumer<byte[], byte[]> consumer) {
    ConsumerRecords<byte[], byte[]> records = consumer.poll(PATIENCE);
    if (records.isEmpty()) {
      throw new IllegalStateException("no records came for " + consumer.assignment());
    }
    return records;
  }
}
