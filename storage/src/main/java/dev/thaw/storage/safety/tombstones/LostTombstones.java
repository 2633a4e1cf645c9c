package dev.thaw.storage.safety.tombstones;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.storage.kafka.RangeSink;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.roaringbitmap.longlong.PeekableLongIterator;
import org.roaringbitmap.longlong.Roaring64Bitmap;

/**
 * The tombstones that the archiver must write in place of those that Kafka's cleaner removed, as
 * found by one search beyond the archive end. Each goes into a gap, since the real ones left enough
 * gaps. For one thread.
 */
public final class LostTombstones {
  /** The header that tells such a tombstone from one that a producer wrote. */
  public static final String HEADER = "thaw.inferred";

  private static final long MAX_BYTES = 8 << 20;

  private final NavigableMap<Long, ConsumerRecord<ByteBuffer, ByteBuffer>> unwritten =
      new TreeMap<>();

  /** The tombstones that Kafka still had. Any of them may go before it is archived. */
  private final Roaring64Bitmap remaining = new Roaring64Bitmap();

  private Range withGaps = new Range(0, 0);
  private long bytes;

  /** The gaps from here on are needed for keys that there was no memory for. */
  private long limit = Long.MAX_VALUE;

  private boolean isOutdated;

  private LostTombstones() {}

  /** Returns an empty result, for a partition that the archiver keeps up with. */
  public static LostTombstones none() {
    return new LostTombstones();
  }

  /** Reads the log beyond the archive end and, only if that has gaps, the rest and the table. */
  public static LostTombstones find(CompactedPartition log, TopicReader reader) {
    LostTombstones lost = new LostTombstones();
    Range ahead = new Range(log.archiveEnd(), log.topic().lastStableOffsets()[log.partition()]);
    Roaring64Bitmap present = new Roaring64Bitmap();
    new RangeSink(
            log.partition(),
            ahead,
            record -> {
              present.addLong(record.offset());
              if (record.value() == null) {
                lost.remaining.addLong(record.offset());
              }
            })
        .readAll(reader, log.topic().name());
    if (present.getLongCardinality() < ahead.size()) {
      lost.withGaps = ahead;
      PrimitiveIterator.OfLong gaps =
          LongStream.range(ahead.from(), ahead.to())
              .filter(offset -> !present.contains(offset))
              .iterator();
      boolean foundAll =
          new DeletedKeys(log, reader)
              .find(key -> gaps.hasNext() && lost.add(log, gaps.nextLong(), key));
      if (!foundAll) {
        lost.limit = lost.unwritten.lastKey() + 1;
      }
    }
    return lost;
  }

  /** The offsets that were searched, if some of them had no record. */
  public Optional<Range> withGaps() {
    return Optional.of(withGaps).filter(range -> !range.isEmpty());
  }

  public int unwritten() {
    return unwritten.size();
  }

  /** Whether the archiver was stopped at a gap that only another search can explain. */
  public boolean isOutdated() {
    return isOutdated;
  }

  /** Whether nothing is left to write or to look for. */
  public boolean isFinished() {
    return unwritten.isEmpty() && limit == Long.MAX_VALUE && !isOutdated;
  }

  /** Writes the tombstones that belong in a gap. Returns how far into it the archiver may go. */
  public long cross(Range gap, Consumer<ConsumerRecord<ByteBuffer, ByteBuffer>> write) {
    long end = Math.max(gap.from(), Math.min(gap.to(), limit));
    if (!remaining.isEmpty()) {
      PeekableLongIterator vanished = remaining.getLongIteratorFrom(gap.from());
      end = vanished.hasNext() ? Math.min(end, vanished.next()) : end;
    }
    while (!unwritten.isEmpty() && unwritten.firstKey() < end) {
      write.accept(unwritten.firstEntry().getValue());
      unwritten.pollFirstEntry();
    }
    isOutdated |= end < gap.to();
    return end;
  }

  /** Returns whether there is room for more. */
  private boolean add(CompactedPartition log, long offset, DeletedKeys.Deleted deleted) {
    RecordHeaders headers = new RecordHeaders();
    headers.add(HEADER, "tombstone".getBytes(UTF_8));
    // The real time is unknown. This one sorts after the value, and misleads no look-up by time.
    long timestamp = deleted.timestamp() < 0 ? deleted.timestamp() : deleted.timestamp() + 1;
    unwritten.put(
        offset,
        new ConsumerRecord<>(
            log.topic().name(),
            log.partition(),
            offset,
            timestamp,
            TimestampType.CREATE_TIME,
            deleted.key().remaining(),
            ConsumerRecord.NULL_SIZE,
            deleted.key(),
            null,
            headers,
            Optional.empty()));
    bytes += 2 * DeletedKeys.BYTES_PER_KEY + deleted.key().remaining();
    return bytes < MAX_BYTES;
  }
}
