package dev.thaw.testkit;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Everything that a consumer sees of a record, comparable with equals. */
public record SeenRecord(
    int partition,
    long offset,
    long timestamp,
    TimestampType timestampType,
    @Nullable ByteBuffer key,
    @Nullable ByteBuffer value,
    List<Header> headers) {

  public static SeenRecord of(ConsumerRecord<byte[], byte[]> record) {
    return new SeenRecord(
        record.partition(),
        record.offset(),
        record.timestamp(),
        record.timestampType(),
        record.key() == null ? null : ByteBuffer.wrap(record.key()),
        record.value() == null ? null : ByteBuffer.wrap(record.value()),
        List.of(record.headers().toArray()));
  }

  /** Parses batches with Kafka's own code, and checks their CRCs. */
  public static List<SeenRecord> parse(int partition, ByteBuffer batches) {
    ByteBuffer copy = ByteBuffer.allocate(batches.remaining()).put(batches.duplicate()).flip();
    List<SeenRecord> records = new ArrayList<>();
    for (RecordBatch batch : MemoryRecords.readableRecords(copy).batches()) {
      batch.ensureValid();
      if (!batch.isControlBatch()) {
        batch.forEach(
            record ->
                records.add(
                    new SeenRecord(
                        partition,
                        record.offset(),
                        record.timestamp(),
                        batch.timestampType(),
                        record.key(),
                        record.value(),
                        List.of(record.headers()))));
      }
    }
    return records;
  }

  public static List<Long> offsets(List<SeenRecord> records) {
    return records.stream().map(SeenRecord::offset).toList();
  }

  public ConsumerRecord<ByteBuffer, ByteBuffer> toConsumerRecord(int leaderEpoch) {
    return new ConsumerRecord<>(
        "topic",
        partition,
        offset,
        timestamp,
        timestampType,
        -1,
        -1,
        key,
        value,
        new RecordHeaders(headers),
        Optional.of(leaderEpoch).filter(epoch -> epoch >= 0));
  }

  public ProducerRecord<byte[], byte[]> toProducerRecord(String topic) {
    return new ProducerRecord<>(
        topic,
        partition,
        timestamp,
        Utils.toNullableArray(key),
        Utils.toNullableArray(value),
        headers);
  }

  @Override
  public String toString() {
    return "%d@%d time %d, key of %d, value of %d, %d headers"
        .formatted(
            partition,
            offset,
            timestamp,
            key == null ? -1 : key.remaining(),
            value == null ? -1 : value.remaining(),
            headers.size());
  }
}
