package dev.thaw.integration.clients;

import static dev.thaw.testkit.KafkaCluster.get;
import static java.util.stream.Collectors.toMap;

import dev.thaw.testkit.Clients;
import dev.thaw.testkit.SeenRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/**
 * The calls that AKHQ makes for its views of one topic. Each step has a new consumer that resets to
 * the end, and one empty poll ends a view, so that a wrong answer looks like a short page.
 */
final class Akhq implements AutoCloseable {
  static final int PAGE = 50;
  private static final Duration POLL = Duration.ofSeconds(10);

  private final String bootstrap;
  private final Admin admin;
  private final List<TopicPartition> partitions;
  private final Map<TopicPartition, Long> firsts;
  private final Map<TopicPartition, Long> ends;

  /** Makes the calls that come before every view. */
  Akhq(String bootstrap, String topic) {
    this.bootstrap = bootstrap;
    admin = Admin.create(Map.of("bootstrap.servers", bootstrap));
    partitions =
        get(admin.describeTopics(List.of(topic)).allTopicNames()).get(topic).partitions().stream()
            .map(info -> new TopicPartition(topic, info.partition()))
            .toList();
    firsts = offsetsAt(0);
    try (Consumer<byte[], byte[]> consumer = consumer()) {
      ends = consumer.endOffsets(partitions);
    }
    List<Integer> nodes = get(admin.describeCluster().nodes()).stream().map(Node::id).toList();
    get(admin.describeLogDirs(nodes).allDescriptions());
  }

  long count() {
    return partitions.stream()
        .mapToLong(partition -> ends.get(partition) - firsts.get(partition))
        .sum();
  }

  List<SeenRecord> lastRecords() {
    return read(partitions, partition -> back(partition, 2), (consumer, records) -> true);
  }

  List<SeenRecord> oldestFirst(int partition) {
    return pageAt(partition, firsts.get(partitions.get(partition)));
  }

  List<SeenRecord> byTime(int partition, long timestamp) {
    return pageAt(partition, offsetsAt(timestamp).get(partitions.get(partition)));
  }

  List<SeenRecord> pageAt(int partition, long offset) {
    return read(List.of(partitions.get(partition)), key -> offset, (consumer, records) -> true);
  }

  List<SeenRecord> newestFirst(int partition) {
    return read(
        List.of(partitions.get(partition)),
        key -> back(key, PAGE),
        (consumer, records) -> isAtEnd(consumer));
  }

  List<SeenRecord> search(Predicate<SeenRecord> matches) {
    return read(
            partitions,
            firsts::get,
            (consumer, records) ->
                records.stream().filter(matches).count() >= PAGE || isAtEnd(consumer))
        .stream()
        .filter(matches)
        .toList();
  }

  void emptyTopic() {
    get(
        admin
            .deleteRecords(
                partitions.stream()
                    .collect(toMap(key -> key, key -> RecordsToDelete.beforeOffset(ends.get(key)))))
            .all());
  }

  @Override
  public void close() {
    admin.close();
  }

  private long back(TopicPartition partition, int count) {
    return Math.max(firsts.get(partition), ends.get(partition) - count);
  }

  /** Spares the wait for a last poll, which could only be empty. */
  private boolean isAtEnd(Consumer<?, ?> consumer) {
    return consumer.assignment().stream().allMatch(key -> consumer.position(key) >= ends.get(key));
  }

  private Map<TopicPartition, Long> offsetsAt(long timestamp) {
    try (Consumer<byte[], byte[]> consumer = consumer()) {
      return consumer
          .offsetsForTimes(partitions.stream().collect(toMap(key -> key, key -> timestamp)))
          .entrySet()
          .stream()
          .collect(toMap(Map.Entry::getKey, found -> found.getValue().offset()));
    }
  }

  private List<SeenRecord> read(
      List<TopicPartition> assigned,
      ToLongFunction<TopicPartition> from,
      BiPredicate<Consumer<?, ?>, List<SeenRecord>> done) {
    List<SeenRecord> records = new ArrayList<>();
    Consumer<byte[], byte[]> consumer = consumer();
    try {
      consumer.assign(assigned);
      assigned.forEach(partition -> consumer.seek(partition, from.applyAsLong(partition)));
      ConsumerRecords<byte[], byte[]> polled;
      do {
        polled = consumer.poll(POLL);
        polled.forEach(record -> records.add(SeenRecord.of(record)));
      } while (!polled.isEmpty() && !done.test(consumer, records));
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
    records.sort(Comparator.comparingInt(SeenRecord::partition));
    return records;
  }

  /** The long wait keeps a busy machine from splitting one reply's partitions over two polls. */
  private Consumer<byte[], byte[]> consumer() {
    return Clients.consumer(
        bootstrap,
        Map.of("auto.offset.reset", "latest", "max.poll.records", PAGE, "fetch.max.wait.ms", 5000));
  }
}
