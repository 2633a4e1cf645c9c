package dev.thaw.storage.sql.hot;

import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Writes the first records of a range to hot files, until it reaches a size limit. */
final class HotFileWriter implements TopicReader.Sink, AutoCloseable {
  /** Keeps a file small enough that hiding its first rows is quick. */
  private static final int MAX_ROWS = 100_000;

  private static final long MAX_RECORD_BYTES = 64 << 20;

  private final int partition;
  private final OffsetAndMetadata start;
  private final long end;
  private final HotRowWriter.Output output;
  private long position;
  private int epoch;
  private long rows;
  private long bytes;

  HotFileWriter(int partition, OffsetAndMetadata start, long end, HotRowWriter.Output output) {
    this.partition = partition;
    this.start = start;
    this.end = end;
    this.output = output;
    this.position = start.offset();
  }

  @Override
  public int partition() {
    return partition;
  }

  @Override
  public OffsetAndMetadata start() {
    return start;
  }

  @Override
  public void take(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records, OffsetAndMetadata next) {
    OffsetDateTime now = OffsetDateTime.now(ZoneOffset.UTC);
    output.lookAhead(records);
    for (ConsumerRecord<ByteBuffer, ByteBuffer> record : records) {
      if (record.offset() < end) {
        output.write(record, now);
        rows++;
        bytes +=
            Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
      }
    }
    position = Math.min(next.offset(), end);
    epoch = next.leaderEpoch().orElse(OffsetCoverage.NO_EPOCH);
  }

  @Override
  public boolean isDone() {
    return position == end || rows >= MAX_ROWS || bytes >= MAX_RECORD_BYTES;
  }

  /** Returns nothing if no offset was read. */
  Optional<HotFileRange> finish() {
    Range read = new Range(start.offset(), position);
    return position == start.offset()
        ? Optional.empty()
        : Optional.of(new HotFileRange(read, epoch, output.finish()));
  }

  @Override
  public void close() {
    output.close();
  }
}
