package dev.thaw.storage.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A poll is bounded in the bytes that its records take once they are decompressed. */
class TopicReaderTest {
  private static final int RECORD_BYTES = 500_000;
  private static final int RECORDS = 60;

  private final KafkaCluster kafka = KafkaCluster.shared();
  private final TestTopic topic = kafka.newTopic("inflating", 3);

  @ParameterizedTest
  @ValueSource(strings = {"key", "value", "header"})
  void handsOverLargeRecordsAFewAtATimeAndEachOnce(String largePart) {
    Map<String, Object> settings =
        Map.of("compression.type", "zstd", "batch.size", 2 << 20, "transactional.id", topic.name());
    try (Producer<byte[], byte[]> producer = Clients.producer(kafka.bootstrap(), settings)) {
      producer.initTransactions();
      // Polls then end before, after and between markers and aborted records.
      for (int round = 0; round < 8; round++) {
        producer.beginTransaction();
        Clients.send(
            producer, IntStream.range(0, 30).mapToObj(i -> record(i % 3, largePart)).toList());
        if (round % 4 == 2) {
          producer.abortTransaction();
        } else {
          producer.commitTransaction();
        }
      }
    }
    List<Counting> sinks = IntStream.range(0, 3).mapToObj(Counting::new).toList();

    try (TopicReader reader = new TopicReader(Map.of("bootstrap.servers", kafka.bootstrap()))) {
      reader.readInto(topic.name(), sinks, () -> true);
    }

    List<Long> committed =
        LongStream.range(0, 88).filter(i -> i % 11 != 10 && i / 11 % 4 != 2).boxed().toList();
    assertThat(sinks)
        .allSatisfy(
            sink -> {
              assertThat(sink.offsets).isEqualTo(committed);
              assertThat(sink.mostAtOnce * RECORD_BYTES).isLessThan(10 << 20);
            });
  }

  @Test
  void boundsByCountTheRecordsThatHaveOnlyHeaders() {
    topic.send(Collections.nCopies(500, new ProducerRecord<>(topic.name(), 0, null, null)));
    Counting sink = new Counting(0);

    try (TopicReader reader = new TopicReader(Map.of("bootstrap.servers", kafka.bootstrap()))) {
      reader.readInto(topic.name(), List.of(sink), () -> true);
    }

    assertThat(sink.mostAtOnce).isBetween(1, 128);
  }

  private ProducerRecord<byte[], byte[]> record(int partition, String largePart) {
    Function<String, byte[]> part = name -> new byte[name.equals(largePart) ? RECORD_BYTES : 1];
    return new ProducerRecord<>(
        topic.name(),
        partition,
        part.apply("key"),
        part.apply("value"),
        List.of(new RecordHeader("h", part.apply("header"))));
  }

  private static final class Counting implements TopicReader.Sink {
    private final int partition;
    private final List<Long> offsets = new ArrayList<>();
    private int mostAtOnce;

    Counting(int partition) {
      this.partition = partition;
    }

    @Override
    public int partition() {
      return partition;
    }

    @Override
    public OffsetAndMetadata start() {
      return new OffsetAndMetadata(0);
    }

    @Override
    public void take(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records, OffsetAndMetadata next) {
      records.forEach(record -> offsets.add(record.offset()));
      mostAtOnce = Math.max(mostAtOnce, records.size());
    }

    @Override
    public boolean isDone() {
      return offsets.size() >= RECORDS;
    }
  }
}
