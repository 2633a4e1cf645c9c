package dev.thaw.storage.safety.tombstones;

import dev.thaw.storage.kafka.RangeSink;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.PayloadScan;
import dev.thaw.storage.table.index.IndexedFile;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.zip.CRC32C;
import org.apache.kafka.common.utils.Utils;

/**
 * Finds the keys of one partition that are alive in its table and gone from Kafka.
 *
 * <p>The cleaner always keeps a key's last record, unless that is a tombstone. So if a key's last
 * row has a value and lies within the log, and the log has no record with that key, the key was
 * deleted. Keys that do not fit in memory together are compared in several passes.
 */
final class DeletedKeys {
  static final int BYTES_PER_KEY = 150;
  private static final long MAX_BYTES = 32 << 20;
  private static final int SPLIT = 4;
  private static final int MAX_BUCKETS = 1 << 24;
  private static final int MAX_REREADS = 3;

  /** A key, with the timestamp of its last value. */
  record Deleted(ByteBuffer key, long timestamp) {}

  private record LastRow(long offset, long timestamp, boolean hasValue) {}

  /** The keys whose hash leaves this remainder. */
  private record Bucket(int remainder, int of) {
    boolean has(ByteBuffer key) {
      // This is not the producers' hash, under which a partition's keys share their remainders.
      CRC32C hash = new CRC32C();
      hash.update(key.duplicate());
      return hash.getValue() % of == remainder;
    }
  }

  private final CompactedPartition log;
  private final TopicReader reader;

  DeletedKeys(CompactedPartition log, TopicReader reader) {
    this.log = log;
    this.reader = reader;
  }

  /** Offers the keys to {@code sink} until it declines one. Returns whether it took them all. */
  boolean find(Predicate<Deleted> sink) {
    Deque<Bucket> buckets = new ArrayDeque<>(List.of(new Bucket(0, 1)));
    while (!buckets.isEmpty()) {
      Bucket bucket = buckets.pop();
      long logStart = log.topic().logStarts()[log.partition()];
      Optional<Map<ByteBuffer, LastRow>> alive = aliveInTable(bucket, logStart);
      if (alive.isEmpty()) {
        for (int part = 0; part < SPLIT; part++) {
          buckets.push(new Bucket(bucket.remainder + part * bucket.of, bucket.of * SPLIT));
        }
        continue;
      }
      removeThoseInKafka(alive.get(), logStart);
      for (Map.Entry<ByteBuffer, LastRow> gone : alive.get().entrySet()) {
        if (!sink.test(new Deleted(gone.getKey(), gone.getValue().timestamp))) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns nothing if the bucket has too many keys. */
  private Optional<Map<ByteBuffer, LastRow>> aliveInTable(Bucket bucket, long logStart) {
    Map<ByteBuffer, LastRow> last = new HashMap<>();
    long limit = bucket.of < MAX_BUCKETS ? MAX_BYTES : Long.MAX_VALUE;
    AtomicLong bytes = new AtomicLong();
    PayloadScan rows = new PayloadScan(log.table());
    for (IndexedFile file : log.files()) {
      rows.read(
          List.of(file),
          log.partition(),
          new Range(logStart, log.archiveEnd()),
          row -> {
            ByteBuffer key = row.key();
            if (key == null || bytes.get() > limit || !bucket.has(key)) {
              return;
            }
            LastRow known = last.get(key);
            if (known == null) {
              bytes.addAndGet(BYTES_PER_KEY + key.remaining());
            }
            if (known == null || known.offset < row.offset()) {
              last.put(
                  known == null ? ByteBuffer.wrap(Utils.toArray(key)) : key,
                  new LastRow(row.offset(), row.timestamp(), row.value() != null));
            }
          });
      if (bytes.get() > limit) {
        return Optional.empty();
      }
    }
    last.values().removeIf(row -> !row.hasValue);
    return Optional.of(last);
  }

  /** Reads on as the log grows, since a new value lets the cleaner drop an older one. */
  private void removeThoseInKafka(Map<ByteBuffer, LastRow> keys, long logStart) {
    long position = logStart;
    for (int round = 0; round <= MAX_REREADS && !keys.isEmpty(); round++) {
      long end = log.topic().lastStableOffsets()[log.partition()];
      new RangeSink(log.partition(), new Range(position, end), record -> keys.remove(record.key()))
          .readAll(reader, log.topic().name());
      position = end;
    }
  }
}
