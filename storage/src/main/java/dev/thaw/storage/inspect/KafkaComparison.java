package dev.thaw.storage.inspect;

import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.storage.replay.ReplaySnapshot;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.record.TimestampType;

/** Compares Kafka's records with those that a replay gives, over a range that both should have. */
final class KafkaComparison implements TopicReader.Sink {
  private static final int READ_BYTES = 1 << 20;

  private final ReplaySnapshot view;
  private final int partition;
  private final long end;
  private final boolean compacted;
  private final PartitionFindings findings;
  private final Deque<KafkaRecord> cold = new ArrayDeque<>();
  private long coldPosition;
  private long position;
  private long compared;

  private KafkaComparison(
      ReplaySnapshot view,
      int partition,
      Range range,
      boolean compacted,
      PartitionFindings findings) {
    this.view = view;
    this.partition = partition;
    this.end = range.to();
    this.compacted = compacted;
    this.findings = findings;
    this.position = range.from();
    this.coldPosition = range.from();
  }

  /** Returns how many records it compared. */
  static long compare(
      TopicReader reader,
      SourceTopic topic,
      ReplaySnapshot view,
      int partition,
      Range range,
      PartitionFindings findings) {
    long compared = 0;
    long from = range.from();
    while (from < range.to()) {
      KafkaComparison overlap =
          new KafkaComparison(
              view,
              partition,
              new Range(from, range.to()),
              topic.cleanupPolicy().compacts(),
              findings);
      reader.copy(topic.name(), List.of(overlap), () -> true);
      compared += overlap.compared;
      // It stops early only when Kafka is trimmed under it.
      from =
          overlap.isDone()
              ? range.to()
              : Math.max(overlap.position + 1, topic.logStarts()[partition]);
    }
    return compared;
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
    for (ConsumerRecord<ByteBuffer, ByteBuffer> record : records) {
      if (record.offset() >= end) {
        break;
      }
      passColdBelow(record.offset());
      if (cold.isEmpty() || cold.element().offset() != record.offset()) {
        findings.add("in Kafka but not in the table, as after a SQL delete", record.offset());
      } else {
        difference(record, cold.remove())
            .ifPresent(
                part ->
                    findings.add(
                        "another " + part + " in the table than in Kafka", record.offset()));
      }
      compared++;
    }
    position = Math.min(next.offset(), end);
    passColdBelow(position);
  }

  @Override
  public boolean isDone() {
    return position >= end;
  }

  /** Leaves the first row at or after {@code offset} at the head, if there is one. */
  private void passColdBelow(long offset) {
    while (cold.isEmpty() ? coldPosition < end : cold.element().offset() < offset) {
      if (cold.isEmpty()) {
        readCold();
      } else {
        long extra = cold.remove().offset();
        if (!compacted) {
          findings.add("in the table but not in Kafka", extra);
        }
      }
    }
  }

  private void readCold() {
    ColdBatches slice = view.read(partition, coldPosition, end, READ_BYTES).join();
    try {
      if (!slice.gap()) {
        cold.addAll(
            KafkaRecord.parse(
                Unpooled.wrappedBuffer(ByteBufUtil.getBytes(slice.batches())), coldPosition, end));
      }
      coldPosition = slice.next();
    } finally {
      slice.batches().release();
    }
  }

  private static Optional<String> difference(
      ConsumerRecord<ByteBuffer, ByteBuffer> hot, KafkaRecord cold) {
    if (!Objects.equals(hot.key(), cold.key())) {
      return Optional.of("key");
    }
    if (!Objects.equals(hot.value(), cold.value())) {
      return Optional.of("value");
    }
    if (hot.timestamp() != cold.timestamp()
        || (hot.timestampType() == TimestampType.LOG_APPEND_TIME) != cold.logAppendTime()) {
      return Optional.of("timestamp");
    }
    return Arrays.equals(hot.headers().toArray(), cold.headers())
        ? Optional.empty()
        : Optional.of("list of headers");
  }
}
