package dev.thaw.storage.archive;

import dev.thaw.codec.RegistryUnavailableException;
import dev.thaw.storage.commit.Advance;
import dev.thaw.storage.progress.Coverage;
import dev.thaw.storage.topic.TopicReader;
import dev.thaw.storage.write.RecordRows;
import dev.thaw.storage.write.RowFiles;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.InstantSource;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** Carries out one task: writes its records to data files, and follows the consumer's position. */
final class PartitionWriter implements TopicReader.Sink, AutoCloseable {
  private final Task task;
  private final RecordRows rows;
  private final RowFiles files;
  private final InstantSource clock;
  private final Instant begun;
  private long position;
  private int epoch;
  private long lastRow = -1;
  private long undecoded;
  private long firstTimestamp = RecordBatch.NO_TIMESTAMP;
  private @Nullable RegistryUnavailableException interruption;

  PartitionWriter(Task task, RecordRows rows, RowFiles files, InstantSource clock) {
    this.task = task;
    this.rows = rows;
    this.files = files;
    this.clock = clock;
    this.begun = clock.instant();
    this.position = task.offsets().from();
    this.epoch = task.epoch();
  }

  @Override
  public int partition() {
    return task.partition();
  }

  @Override
  public OffsetAndMetadata start() {
    return task.start();
  }

  @Override
  public void take(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records, OffsetAndMetadata next) {
    OffsetDateTime now = clock.instant().atOffset(ZoneOffset.UTC);
    for (ConsumerRecord<ByteBuffer, ByteBuffer> record : records) {
      if (record.offset() >= task.offsets().to()) {
        break;
      }
      try {
        undecoded += rows.write(record, now, files) ? 0 : 1;
      } catch (RegistryUnavailableException e) {
        // The records before this one can still be committed.
        interruption = e;
        return;
      }
      if (lastRow < 0) {
        firstTimestamp = record.timestamp();
      }
      lastRow = record.offset();
      position = lastRow + 1;
      epoch = record.leaderEpoch().orElse(Coverage.NO_EPOCH);
    }
    position = Math.min(next.offset(), task.offsets().to());
    if (position > lastRow + 1) {
      // The last row's epoch may have ended inside the gap, which would look like a truncation.
      epoch = next.leaderEpoch().orElse(Coverage.NO_EPOCH);
    }
  }

  @Override
  public boolean isDone() {
    return interruption != null || position >= task.offsets().to();
  }

  Optional<RegistryUnavailableException> interruption() {
    return Optional.ofNullable(interruption);
  }

  long offsetsRead() {
    return position - task.offsets().from();
  }

  RowFiles files() {
    return files;
  }

  /** Whether it went on from earlier rows with a record older than {@code timestamp}. */
  boolean resumedAfter(long timestamp) {
    return task.base().rowsEnd() > task.base().start()
        && firstTimestamp >= 0
        && firstTimestamp < timestamp;
  }

  /** Closes the files. Returns nothing if nothing changed. */
  Optional<Advance> finish() {
    List<DataFile> written = files.finish();
    Coverage after = task.after(position, epoch, lastRow);
    return task.before().equals(Optional.of(after))
        ? Optional.empty()
        : Optional.of(
            new Advance(task.partition(), task.before(), after, written, undecoded, begun));
  }

  @Override
  public void close() {
    files.close();
  }
}
