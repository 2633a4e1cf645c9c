package dev.thaw.storage.record;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** One record as an object, for sorting, merging and searching. The tuned reader makes none. */
@SuppressWarnings("ArrayRecordComponent") // Kafka's own classes take headers as an array.
public record KafkaRecord(
    long offset,
    long timestamp,
    boolean logAppendTime,
    int leaderEpoch,
    @Nullable ByteBuffer key,
    @Nullable ByteBuffer value,
    Header[] headers) {

  /** The record shares the memory of the consumer's. */
  public static KafkaRecord of(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    return new KafkaRecord(
        record.offset(),
        record.timestamp(),
        record.timestampType() == TimestampType.LOG_APPEND_TIME,
        record.leaderEpoch().orElse(RecordBatch.NO_PARTITION_LEADER_EPOCH),
        record.key(),
        record.value(),
        record.headers().toArray());
  }

  /** Parses the records with offsets in [from, end). They may share the memory of the batches. */
  public static List<KafkaRecord> parse(ByteBuf batches, long from, long end) {
    List<KafkaRecord> records = new ArrayList<>();
    int start = BatchBuffers.find(batches, from);
    int stop = start;
    while (stop < batches.writerIndex() && BatchBuffers.baseOffset(batches, stop) < end) {
      stop += BatchBuffers.size(batches, stop);
    }
    // It takes no more than is needed, because this copies a composite buffer.
    ByteBuffer needed = batches.nioBuffer(start, stop - start);
    for (RecordBatch batch : MemoryRecords.readableRecords(needed).batches()) {
      for (Record record : batch) {
        if (record.offset() >= from && record.offset() < end) {
          Header[] headers = record.headers();
          BinaryKeyHeader.keepKeys(headers);
          records.add(
              new KafkaRecord(
                  record.offset(),
                  record.timestamp(),
                  batch.timestampType() == TimestampType.LOG_APPEND_TIME,
                  batch.partitionLeaderEpoch(),
                  record.key(),
                  record.value(),
                  headers));
        }
      }
    }
    return records;
  }

  /** Sorts {@code records} by offset, and returns the first record of each offset. */
  public static List<KafkaRecord> inOrder(List<KafkaRecord> records) {
    records.sort(Comparator.comparingLong(KafkaRecord::offset));
    List<KafkaRecord> distinct = new ArrayList<>(records.size());
    for (KafkaRecord record : records) {
      if (distinct.isEmpty() || distinct.get(distinct.size() - 1).offset != record.offset) {
        distinct.add(record);
      }
    }
    return distinct;
  }

  /** Returns the same record in memory of its own. */
  public KafkaRecord copy() {
    return new KafkaRecord(
        offset,
        timestamp,
        logAppendTime,
        leaderEpoch,
        copy(key),
        copy(value),
        Arrays.stream(headers)
            .map(
                header ->
                    header instanceof BinaryKeyHeader
                        ? header
                        : new RecordHeader(header.key(), header.value()))
            .toArray(Header[]::new));
  }

  private static @Nullable ByteBuffer copy(@Nullable ByteBuffer bytes) {
    return bytes == null ? null : ByteBuffer.wrap(Utils.toArray(bytes));
  }
}
