package dev.thaw.storage.kafka;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.record.KafkaRecord;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * Polls a topic's committed records at positions that change while it runs. What it has fetched for
 * a paused partition is kept, so the brokers send nothing twice unless a position jumps. For one
 * thread.
 */
public final class TopicFollower implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(20);

  /**
   * What one poll found in a partition.
   *
   * @param next the position after it, or -1 if the log does not have the position that was asked
   *     for
   */
  public record Polled(List<KafkaRecord> records, long next) {}

  private final String topic;
  private final TopicReader reader;
  private final Map<TopicPartition, Long> positions = new HashMap<>();

  public TopicFollower(Map<String, Object> clientProperties, String topic) {
    Map<String, Object> properties = new HashMap<>(clientProperties);
    properties.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 8192);
    properties.putIfAbsent(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, 8 << 20);
    // A partition that is added waits this long for a fetch that is at the end of the others.
    properties.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 100);
    this.topic = topic;
    this.reader = new TopicReader(properties);
  }

  /** Reads on from the {@code wanted} positions, by partition, but not in those that are paused. */
  public Map<Integer, Polled> poll(Map<Integer, Long> wanted, Set<Integer> paused) {
    Set<TopicPartition> assigned = partitions(wanted.keySet());
    if (!assigned.equals(reader.consumer.assignment())) {
      reader.consumer.assign(assigned);
      positions.keySet().retainAll(assigned);
    }
    wanted.forEach(
        (index, position) -> {
          TopicPartition partition = new TopicPartition(topic, index);
          if (!position.equals(positions.put(partition, position))) {
            reader.consumer.seek(partition, position);
          }
        });
    reader.consumer.resume(reader.consumer.paused());
    reader.consumer.pause(partitions(paused));
    Map<Integer, Polled> found = new HashMap<>();
    try {
      ConsumerRecords<ByteBuffer, ByteBuffer> records = reader.poll(POLL);
      records
          .nextOffsets()
          .forEach(
              (partition, next) -> {
                positions.put(partition, next.offset());
                found.put(
                    partition.partition(),
                    new Polled(
                        records.records(partition).stream().map(KafkaRecord::of).toList(),
                        next.offset()));
              });
    } catch (OffsetOutOfRangeException e) {
      for (TopicPartition partition : e.partitions()) {
        positions.remove(partition);
        found.put(partition.partition(), new Polled(List.of(), -1));
      }
    }
    return found;
  }

  @Override
  public void close() {
    reader.close();
  }

  private Set<TopicPartition> partitions(Set<Integer> indexes) {
    return indexes.stream().map(index -> new TopicPartition(topic, index)).collect(toSet());
  }
}
