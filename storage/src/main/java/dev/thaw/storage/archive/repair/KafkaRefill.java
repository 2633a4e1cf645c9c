package dev.thaw.storage.archive.repair;

import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.write.DataFileFanout;
import dev.thaw.storage.table.write.RecordRows;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Writes what Kafka still has of a vacancy to new data files. */
final class KafkaRefill implements TopicReader.Sink {
  private final LostOffsets vacancy;
  private final RecordRows rows;
  private final DataFileFanout files;
  private final InstantSource clock;
  private long position;
  private long end;
  private long rowsEnd;

  KafkaRefill(LostOffsets vacancy, RecordRows rows, DataFileFanout files, InstantSource clock) {
    this.vacancy = vacancy;
    this.rows = rows;
    this.files = files;
    this.clock = clock;
  }

  /** Returns the offsets that it got. Archivers may be trimming those very ones. */
  List<Range> run(SourceTopic topic, TopicReader reader) {
    List<Range> copied = new ArrayList<>();
    for (Range range : vacancy.from(topic.logStarts()[partition()])) {
      position = range.from();
      end = range.to();
      while (!isDone()) {
        long from = position;
        reader.copy(topic.name(), List.of(this), () -> true);
        copied.add(new Range(from, position));
        if (!isDone()) {
          skipTo(topic.logStarts()[partition()]);
        }
      }
    }
    return copied.stream().filter(range -> !range.isEmpty()).toList();
  }

  /** One past the last row that it wrote, or 0. */
  long rowsEnd() {
    return rowsEnd;
  }

  @Override
  public int partition() {
    return vacancy.partition();
  }

  @Override
  public OffsetAndMetadata start() {
    return new OffsetAndMetadata(position);
  }

  @Override
  public void take(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records, OffsetAndMetadata next) {
    OffsetDateTime now = clock.instant().atOffset(ZoneOffset.UTC);
    for (ConsumerRecord<ByteBuffer, ByteBuffer> record : records) {
      if (record.offset() < end && !vacancy.isElsewhere(record.offset())) {
        rows.write(record, now, files);
        rowsEnd = record.offset() + 1;
      }
    }
    position = Math.min(next.offset(), end);
  }

  @Override
  public boolean isDone() {
    return position >= end;
  }

  private void skipTo(long logStart) {
    if (logStart <= position) {
      throw new IllegalStateException(
          "nothing was changed, because the brokers refuse offset %d of partition %d, which they say they have"
              .formatted(position, partition()));
    }
    position = logStart;
  }
}
