package dev.thaw.storage.kafka;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.Range;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Reads some records from across a topic's partitions. */
public final class TopicSample {
  public static final int MAX_RECORDS = 10_000;

  private static final int MAX_PARTITIONS = 32;

  private TopicSample() {}

  /**
   * Reads from the start of each range, and gives the records of all partitions in turn.
   *
   * @param ranges the offsets to choose from, by partition
   */
  public static List<ConsumerRecord<ByteBuffer, ByteBuffer>> read(
      TopicReader reader, String topic, Map<Integer, Range> ranges, long maxBytes) {
    List<Integer> partitions =
        ranges.keySet().stream()
            .filter(partition -> !requireNonNull(ranges.get(partition)).isEmpty())
            .sorted()
            .limit(MAX_PARTITIONS)
            .toList();
    List<Share> shares =
        partitions.stream()
            .map(
                partition ->
                    new Share(
                        partition,
                        requireNonNull(ranges.get(partition)),
                        MAX_RECORDS / partitions.size(),
                        maxBytes / partitions.size()))
            .toList();
    if (!shares.isEmpty()) {
      reader.copy(topic, shares, () -> !Thread.currentThread().isInterrupted());
    }
    return IntStream.range(
            0, shares.stream().mapToInt(share -> share.records.size()).max().orElse(0))
        .boxed()
        .flatMap(
            i ->
                shares.stream()
                    .filter(share -> i < share.records.size())
                    .map(share -> share.records.get(i)))
        .toList();
  }

  private static final class Share implements TopicReader.Sink {
    final List<ConsumerRecord<ByteBuffer, ByteBuffer>> records = new ArrayList<>();
    private final RangeSink range;
    private final int maxRecords;
    private long bytesLeft;

    Share(int partition, Range offsets, int maxRecords, long maxBytes) {
      this.maxRecords = maxRecords;
      bytesLeft = maxBytes;
      range = new RangeSink(partition, offsets, this::add);
    }

    @Override
    public int partition() {
      return range.partition();
    }

    @Override
    public OffsetAndMetadata start() {
      return range.start();
    }

    @Override
    public void take(List<ConsumerRecord<ByteBuffer, ByteBuffer>> polled, OffsetAndMetadata next) {
      range.take(polled, next);
    }

    @Override
    public boolean isDone() {
      return range.isDone() || records.size() >= maxRecords || bytesLeft <= 0;
    }

    private void add(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
      if (!isDone()) {
        records.add(record);
        bytesLeft -=
            Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
      }
    }
  }
}
