package dev.thaw.storage.replay.live;

import dev.thaw.storage.record.KafkaRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The stretches of a source that were scanned in the last minute, with their matches. The oldest go
 * first. It is used under the lock of its {@link HotMatches}.
 */
final class MatchCache {
  private static final Duration MAX_AGE = Duration.ofMinutes(1);

  /** {@code foundBytes} is the cursor's count after this stretch. */
  private record Stretch(
      long from, ScanResult matches, long bytes, ScanCursor cursor, long foundBytes, long time) {}

  private final Map<Integer, NavigableMap<Long, Stretch>> byPartition = new HashMap<>();
  private final Deque<Stretch> byAge = new ArrayDeque<>();
  private long bytes;

  void add(ScanCursor cursor, ScanResult matches) {
    long size = matches.heapBytes();
    cursor.foundBytes += size;
    Stretch stretch =
        new Stretch(cursor.published, matches, size, cursor, cursor.foundBytes, System.nanoTime());
    of(cursor.partition).put(stretch.from, stretch);
    byAge.add(stretch);
    bytes += size;
  }

  boolean has(int partition, long offset) {
    return at(partition, offset) != null;
  }

  /** Returns the matches from an offset on: as many as fit, but at least one if there is any. */
  Optional<ScanResult> read(int partition, long offset, int maxBytes) {
    List<KafkaRecord> records = new ArrayList<>();
    long room = maxBytes;
    long end = offset;
    for (Stretch stretch = at(partition, end); stretch != null; stretch = at(partition, end)) {
      stretch.cursor.wantedUpTo(stretch.foundBytes);
      for (KafkaRecord record : stretch.matches.records()) {
        if (record.offset() >= end) {
          room -= ScanResult.sizeOf(record);
          if (room < 0 && !records.isEmpty()) {
            return Optional.of(
                new ScanResult(records, records.get(records.size() - 1).offset() + 1));
          }
          records.add(record);
        }
      }
      end = stretch.matches.end();
    }
    return end > offset ? Optional.of(new ScanResult(records, end)) : Optional.empty();
  }

  void shrinkTo(long maxBytes) {
    while (!byAge.isEmpty()
        && (bytes > maxBytes || System.nanoTime() - byAge.element().time > MAX_AGE.toNanos())) {
      Stretch oldest = byAge.remove();
      of(oldest.cursor.partition).remove(oldest.from, oldest);
      bytes -= oldest.bytes;
    }
  }

  private @Nullable Stretch at(int partition, long offset) {
    Map.Entry<Long, Stretch> floor = of(partition).floorEntry(offset);
    return floor != null && offset < floor.getValue().matches.end() ? floor.getValue() : null;
  }

  private NavigableMap<Long, Stretch> of(int partition) {
    return byPartition.computeIfAbsent(partition, key -> new TreeMap<>());
  }
}
