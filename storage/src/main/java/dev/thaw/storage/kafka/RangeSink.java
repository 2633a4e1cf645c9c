package dev.thaw.storage.kafka;

import dev.thaw.storage.record.Range;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Hands the records in one range of a partition's offsets to a function. */
public final class RangeSink implements TopicReader.Sink {
  private final int partition;
  private final long end;
  private final Consumer<ConsumerRecord<ByteBuffer, ByteBuffer>> onRecord;
  private long position;
  private boolean isStopped;

  public RangeSink(
      int partition, Range offsets, Consumer<ConsumerRecord<ByteBuffer, ByteBuffer>> onRecord) {
    this.partition = partition;
    this.position = offsets.from();
    this.end = offsets.to();
    this.onRecord = onRecord;
  }

  /** Throws if Kafka drops some of the offsets before they are read. */
  public void readAll(TopicReader reader, String topic) {
    if (!isDone()) {
      reader.readInto(topic, List.of(this), () -> !Thread.currentThread().isInterrupted());
    }
    if (!isDone()) {
      throw new IllegalStateException(
          "Kafka dropped offset %d of %s partition %d while it was being read"
              .formatted(position, topic, partition));
    }
  }

  /** The first offset of the range that has not been read. */
  public long position() {
    return position;
  }

  /** Passes on no more records. */
  void stop() {
    isStopped = true;
  }

  @Override
  public int partition() {
    return partition;
  }

  @Override
  public OffsetAndMetadata start() {
    return new OffsetAndMetadata(position);
  }

  @Override
  public void take(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records, OffsetAndMetadata next) {
    records.stream().filter(record -> !isStopped && record.offset() < end).forEach(onRecord);
    position = Math.min(next.offset(), end);
  }

  @Override
  public boolean isDone() {
    return isStopped || position >= end;
  }
}
