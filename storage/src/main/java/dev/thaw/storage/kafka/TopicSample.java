package dev.thaw.storage.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.record.Range;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Reads some records from across a topic's partitions. */
public final class TopicSample {
  private static final int MAX_RECORDS = 10_000;

  public static final int MAX_PARTITIONS = 32;

  private TopicSample() {}

  /** Returns the offsets in Kafka of each partition's share of the newest or the oldest records. */
  public static Map<Integer, Range> ranges(KafkaTopic topic, boolean newest) {
    long[] ends = topic.lastStableOffsets();
    long[] starts = topic.logStarts();
    return IntStream.range(0, ends.length)
        .boxed()
        .collect(
            toMap(
                partition -> partition,
                partition ->
                    from(new Range(starts[partition], ends[partition]), ends.length, newest)));
  }

  /** Returns the offsets from where a sample of one of that many partitions begins. */
  public static Range from(Range offsets, int partitions, boolean newest) {
    long share = MAX_RECORDS / Math.min(partitions, MAX_PARTITIONS);
    return newest
        ? new Range(Math.max(offsets.from(), offsets.to() - share), offsets.to())
        : offsets;
  }

  /** Reads from the start of each partition's range, and interleaves the partitions' records. */
  public static List<ConsumerRecord<ByteBuffer, ByteBuffer>> read(
      TopicReader reader, String topic, Map<Integer, Range> ranges, long maxBytes) {
    List<Integer> partitions =
        ranges.keySet().stream()
            .filter(partition -> !requireNonNull(ranges.get(partition)).isEmpty())
            .sorted()
            .limit(MAX_PARTITIONS)
            .toList();
    List<PartitionSample> samples = new ArrayList<>();
    for (int partition : partitions) {
      Range offsets = requireNonNull(ranges.get(partition));
      samples.add(new PartitionSample(partition, offsets, partitions.size(), maxBytes));
    }
    if (!samples.isEmpty()) {
      List<RangeSink> sinks = samples.stream().map(sample -> sample.sink).toList();
      reader.readInto(topic, sinks, () -> !Thread.currentThread().isInterrupted());
    }
    List<ConsumerRecord<ByteBuffer, ByteBuffer>> mixed = new ArrayList<>();
    while (samples.stream().anyMatch(sample -> !sample.records.isEmpty())) {
      samples.stream()
          .filter(sample -> !sample.records.isEmpty())
          .forEach(sample -> mixed.add(sample.records.remove()));
    }
    return mixed;
  }

  private static final class PartitionSample {
    final Queue<ConsumerRecord<ByteBuffer, ByteBuffer>> records = new ArrayDeque<>();
    final RangeSink sink;
    private final int maxRecords;
    private long bytesLeft;

    PartitionSample(int partition, Range offsets, int partitions, long maxBytes) {
      maxRecords = MAX_RECORDS / partitions;
      bytesLeft = maxBytes / partitions;
      sink = new RangeSink(partition, offsets, this::add);
    }

    private void add(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
      records.add(record);
      bytesLeft -=
          Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
      if (records.size() >= maxRecords || bytesLeft <= 0) {
        sink.stop();
      }
    }
  }
}
