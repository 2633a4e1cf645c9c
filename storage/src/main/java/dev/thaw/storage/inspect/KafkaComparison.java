package dev.thaw.storage.inspect;

import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.RangeSink;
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
import org.apache.kafka.common.record.TimestampType;

/** Compares Kafka's records with those that a replay gives, over a range that both should have. */
final class KafkaComparison {
  private static final int READ_BYTES = 1 << 20;

  private final KafkaTopic topic;
  private final ReplaySnapshot snapshot;
  private final int partition;
  private final PartitionFindings findings;
  private final Deque<KafkaRecord> cold = new ArrayDeque<>();
  private long coldPosition;
  private long end;
  private long compared;

  KafkaComparison(KafkaTopic topic, ReplaySnapshot snapshot, PartitionFindings findings) {
    this.topic = topic;
    this.snapshot = snapshot;
    this.partition = findings.partition;
    this.findings = findings;
  }

  /** Adds each difference to the findings, and returns how many records it has compared. */
  long run(TopicReader reader, Range range) {
    end = range.to();
    for (long from = range.from(); from < end; ) {
      cold.clear();
      coldPosition = from;
      RangeSink hot = new RangeSink(partition, new Range(from, end), this::compare);
      reader.readInto(topic.name(), List.of(hot), () -> true);
      long reached = Math.min(hot.start().offset(), end);
      passColdBelow(reached);
      // The read stops early only if Kafka is trimmed meanwhile.
      from = hot.isDone() ? end : Math.max(reached + 1, topic.logStarts()[partition]);
    }
    return compared;
  }

  private void compare(ConsumerRecord<ByteBuffer, ByteBuffer> hot) {
    long offset = hot.offset();
    passColdBelow(offset);
    if (cold.isEmpty() || cold.element().offset() != offset) {
      findings.add("in Kafka but not in the table, as after a SQL delete", offset);
    } else {
      difference(hot, cold.remove())
          .ifPresent(
              part -> findings.add("another " + part + " in the table than in Kafka", offset));
    }
    compared++;
  }

  /** Skips the table's records below {@code offset}, and reports them as missing from Kafka. */
  private void passColdBelow(long offset) {
    while (cold.isEmpty() ? coldPosition < end : cold.element().offset() < offset) {
      if (cold.isEmpty()) {
        readCold();
      } else {
        long extra = cold.remove().offset();
        if (!topic.cleanupPolicy().compacts()) {
          findings.add("in the table but not in Kafka", extra);
        }
      }
    }
  }

  private void readCold() {
    ColdBatches read = snapshot.read(partition, coldPosition, end, READ_BYTES).join();
    try {
      if (!read.gap()) {
        cold.addAll(
            KafkaRecord.parse(
                Unpooled.wrappedBuffer(ByteBufUtil.getBytes(read.batches())), coldPosition, end));
      }
      coldPosition = read.nextOffset();
    } finally {
      read.batches().release();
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
