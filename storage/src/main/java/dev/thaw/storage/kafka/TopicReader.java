package dev.thaw.storage.kafka;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.BinaryKeyHeader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/**
 * Polls committed records and gives them to a {@link Sink} for each partition, in offset order. Its
 * consumer is in no group and never resets its position, so it reads from exactly the offsets that
 * it is given and skips none. For one thread.
 */
public final class TopicReader implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration MAX_SILENCE = Duration.ofMinutes(1);

  /** Takes one partition's records. The archiver's sink is {@code PartitionWriter}. */
  public interface Sink {
    int partition();

    /** Where to start. With a leader epoch, the broker checks it against the log. */
    OffsetAndMetadata start();

    /** Takes one poll's records. {@code next} may lie further, past markers and aborted records. */
    void take(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records, OffsetAndMetadata next);

    boolean isDone();
  }

  private final PollBudget budget = new PollBudget();
  final KafkaConsumer<ByteBuffer, ByteBuffer> consumer;

  public TopicReader(Map<String, Object> clientProperties) {
    Map<String, Object> properties = consumerProperties(clientProperties);
    // The budget never sees a record that has only headers, so this limit bounds such records.
    properties.putIfAbsent(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 128);
    // A fetch that waits at the end of one partition holds up those of the next.
    properties.putIfAbsent(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 20);
    // Kafka's 64 KiB turn off the kernel's own sizing, and a reply then takes many short reads.
    properties.putIfAbsent(ConsumerConfig.RECEIVE_BUFFER_CONFIG, -1);
    // Each partition that is assigned would register its metrics, which nobody reads.
    properties.putIfAbsent(ConsumerConfig.METRIC_REPORTER_CLASSES_CONFIG, List.of());
    properties.putIfAbsent(ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
    properties.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
    properties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
    properties.put(ConsumerConfig.CHECK_CRCS_CONFIG, true);
    this.consumer = new KafkaConsumer<>(properties, budget, budget);
  }

  /** The user's properties, without those that would make a consumer act on its own. */
  public static Map<String, Object> consumerProperties(Map<String, Object> clientProperties) {
    Map<String, Object> properties = new HashMap<>(clientProperties);
    properties.keySet().removeIf(key -> key.startsWith("group."));
    properties.remove(ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG);
    properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    properties.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    return properties;
  }

  /** An offset, with the leader epoch of the one before it, or -1. */
  public static OffsetAndMetadata position(long offset, int epoch) {
    return new OffsetAndMetadata(offset, epoch < 0 ? Optional.empty() : Optional.of(epoch), "");
  }

  /** The partitions whose position, by its leader epoch, is no longer part of the log. */
  public Set<Integer> truncated(String topic, Map<Integer, OffsetAndMetadata> positions) {
    Map<TopicPartition, OffsetAndMetadata> left = new HashMap<>();
    positions.forEach(
        (partition, position) -> {
          if (position.leaderEpoch().isPresent()) {
            left.put(new TopicPartition(topic, partition), position);
          }
        });
    Set<Integer> truncated = new TreeSet<>();
    while (!left.isEmpty()) {
      try {
        seek(left);
        left.keySet().forEach(consumer::position);
        break;
      } catch (LogTruncationException e) {
        e.partitions().forEach(partition -> truncated.add(partition.partition()));
        left.keySet().removeAll(e.partitions());
      }
    }
    return truncated;
  }

  /** Feeds the sinks until they are done, {@code goOn} says no, or an offset has gone. */
  public void readInto(String topic, List<? extends Sink> sinks, BooleanSupplier goOn) {
    Map<TopicPartition, Sink> open = new HashMap<>();
    sinks.stream()
        .filter(sink -> !sink.isDone())
        .forEach(sink -> open.put(new TopicPartition(topic, sink.partition()), sink));
    Map<TopicPartition, OffsetAndMetadata> starts = new HashMap<>();
    open.forEach((partition, sink) -> starts.put(partition, sink.start()));
    seek(starts);
    long lastHeard = System.nanoTime();
    while (!open.isEmpty() && goOn.getAsBoolean()) {
      ConsumerRecords<ByteBuffer, ByteBuffer> records;
      try {
        records = poll(POLL);
      } catch (OffsetOutOfRangeException e) {
        // What was read is valid. The caller's next plan finds out what happened to the rest.
        return;
      }
      for (Map.Entry<TopicPartition, OffsetAndMetadata> next : records.nextOffsets().entrySet()) {
        Sink sink = requireNonNull(open.get(next.getKey()));
        sink.take(records.records(next.getKey()), next.getValue());
        if (sink.isDone()) {
          open.remove(next.getKey());
          consumer.pause(List.of(next.getKey()));
        }
        lastHeard = System.nanoTime();
      }
      if (System.nanoTime() - lastHeard > MAX_SILENCE.toNanos()) {
        throw new IllegalStateException(
            "the brokers have sent nothing for " + open.keySet() + " for a minute");
      }
    }
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  ConsumerRecords<ByteBuffer, ByteBuffer> poll(Duration wait) {
    budget.renew();
    ConsumerRecords<ByteBuffer, ByteBuffer> records = consumer.poll(wait);
    for (TopicPartition partition : records.partitions()) {
      records.records(partition).forEach(record -> keepBinaryHeaderKeys(record.headers()));
    }
    return records;
  }

  private static void keepBinaryHeaderKeys(Headers headers) {
    Header[] exact = headers.toArray();
    if (BinaryKeyHeader.keepKeys(exact)) {
      for (Iterator<Header> parsed = headers.iterator(); parsed.hasNext(); ) {
        parsed.next();
        parsed.remove();
      }
      Arrays.stream(exact).forEach(headers::add);
    }
  }

  private void seek(Map<TopicPartition, OffsetAndMetadata> positions) {
    consumer.assign(positions.keySet());
    consumer.resume(positions.keySet());
    // This loads the leaders' epochs. Without them, a seek is not checked against the log.
    consumer.endOffsets(positions.keySet());
    positions.forEach(consumer::seek);
  }
}
