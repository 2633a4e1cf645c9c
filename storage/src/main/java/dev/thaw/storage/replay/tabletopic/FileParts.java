package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.tabletopic.sidecar.NumberSpan;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/**
 * Cuts numbered files into the parts that are served. A part is a file whose {@code offsets} bound
 * the numbers of the rows that are taken from it.
 *
 * <p>A reader sorts all the parts that overlap its offset. After a compaction has shuffled a large
 * table, those would not fit in the spill folder. They are then cut into windows of numbers that
 * do, at the price of reading each file once for each window.
 */
final class FileParts {
  /** About how much larger a row is as a record than in a compressed file. */
  private static final int EXPANSION = 10;

  private static final int RECORD_OVERHEAD = 64;

  /** Each takes a few hundred bytes of heap. */
  private static final int MAX_PARTS = 500_000;

  private record Scattered(IndexedFile file, NumberSpan span) {
    double bytes() {
      double stored = (double) file.file().fileSizeInBytes() / file.file().recordCount();
      return span.rows() * (EXPANSION * stored + RECORD_OVERHEAD);
    }
  }

  private FileParts() {}

  /** {@code room} is how many bytes of sorted records a process can keep. */
  static List<PartitionFile> of(
      List<NumberedFile> files, Map<String, IndexedFile> sources, long room) {
    List<PartitionFile> parts = new ArrayList<>();
    List<Scattered> scattered = new ArrayList<>();
    for (NumberedFile file : files) {
      IndexedFile source = requireNonNull(sources.get(file.location()));
      if (file.hasConsecutiveNumbers()) {
        parts.add(part(source, new ColumnBounds(file.first(), file.first() + file.rows() - 1)));
      }
      file.spans().forEach(span -> scattered.add(new Scattered(source, span)));
    }
    long window = window(scattered, room);
    for (Scattered one : scattered) {
      ColumnBounds all = one.span.bounds();
      if (window == 0 || one.bytes() * scattered.size() <= room / 4.0) {
        parts.add(part(one.file, all));
        continue;
      }
      for (long from = all.min() / window * window; from <= all.max(); from += window) {
        parts.add(part(one.file, all.within(new ColumnBounds(from, from + window - 1))));
      }
      if (parts.size() > files.size() + MAX_PARTS) {
        throw new UnusableTableException(
            "a rewrite has shuffled more rows than Thaw can sort in %,d MiB. Raise `replay.spill-limit`"
                .formatted(room >> 20));
      }
    }
    return parts;
  }

  /** Returns 0 if none is needed. A power of two seldom changes, which keeps the caches warm. */
  private static long window(List<Scattered> all, long room) {
    if (peak(all, Scattered::bytes) <= room / 2.0) {
      return 0;
    }
    double bytesPerNumber = peak(all, one -> one.bytes() / one.span.width());
    return Long.highestOneBit(Math.max(1, (long) (room / 4.0 / bytesPerNumber)));
  }

  /** Returns the greatest sum of weights among spans that share a number. */
  private static double peak(List<Scattered> all, ToDoubleFunction<Scattered> weight) {
    Map<Long, Double> changes = new TreeMap<>();
    for (Scattered one : all) {
      changes.merge(one.span.min(), weight.applyAsDouble(one), Double::sum);
      changes.merge(one.span.max() + 1, -weight.applyAsDouble(one), Double::sum);
    }
    double sum = 0;
    double peak = 0;
    for (double change : changes.values()) {
      sum += change;
      peak = Math.max(peak, sum);
    }
    return peak;
  }

  private static PartitionFile part(IndexedFile file, ColumnBounds numbers) {
    IndexedFile bounded =
        new IndexedFile(
            file.file(),
            file.partitions(),
            numbers,
            file.timestamps(),
            file.archivedAt(),
            file.undecoded(),
            file.storedOnce(),
            file.whole(),
            file.deletes());
    // Any row group can be read alone, because the generic reader sorts what it reads.
    Range positions = new Range(0, file.file().recordCount());
    return new PartitionFile(bounded, numbers, file.timestamps().max(), Optional.of(positions));
  }
}
