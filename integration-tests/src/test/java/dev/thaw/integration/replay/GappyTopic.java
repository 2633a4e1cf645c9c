package dev.thaw.integration.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** Writes seeded text to a new topic, with transactions of both outcomes and unsorted times. */
public final class GappyTopic {
  private static final long FIRST_TIME = 1_700_000_000_000L;

  public final TestTopic topic;
  private final Random random = new Random(11);
  private int written;

  public GappyTopic(KafkaCluster kafka, int partitions) {
    this(kafka, partitions, Map.of());
  }

  public GappyTopic(KafkaCluster kafka, int partitions, Map<String, String> configs) {
    topic = kafka.newTopic("gappy", partitions, configs);
  }

  /** Each count is for every partition. */
  public GappyTopic plain(int count) {
    topic.send(next(count));
    return this;
  }

  public GappyTopic committed(int count) {
    topic.transaction(true, next(count));
    return this;
  }

  public GappyTopic aborted(int count) {
    topic.transaction(false, next(count));
    return this;
  }

  /** About the time of the next record. Some of the last ten are later, and some next earlier. */
  public long now() {
    return FIRST_TIME + written * 100L;
  }

  private List<ProducerRecord<byte[], byte[]>> next(int count) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int i = 0; i < count; i++, written++) {
      for (int partition = 0; partition < topic.partitionCount(); partition++) {
        String value = i % 17 == 8 ? "" : "value-" + written + "-" + "x".repeat(random.nextInt(40));
        List<Header> headers =
            i % 3 == 0 ? List.of(header("trace", written), header("part", partition)) : List.of();
        records.add(
            new ProducerRecord<>(
                topic.name(),
                partition,
                now() + random.nextInt(2000) - 1000,
                i % 5 == 4 ? null : ("key-" + random.nextInt(9)).getBytes(UTF_8),
                i % 11 == 7 ? null : value.getBytes(UTF_8),
                headers));
      }
    }
    return records;
  }

  private static Header header(String name, int value) {
    return new RecordHeader(name, String.valueOf(value).getBytes(UTF_8));
  }
}
