package dev.thaw.storage.table.parquet;

import dev.thaw.storage.record.Range;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Cuts a row group where pages of its largest column end, so that none is decoded twice. */
final class ChunkSplitter {
  private static final long MIN_BYTES = 256 * 1024;
  private static final long MAX_BYTES = 2 << 20;

  /** What a record takes in a batch beside its fields. */
  private static final int FRAMING_BYTES = 8;

  private ChunkSplitter() {}

  /** Returns the row at which each chunk ends. */
  static List<Long> ends(Collection<ColumnPages> columns, Range rows) {
    ColumnPages largest =
        Collections.max(columns, Comparator.comparingLong(column -> column.decodedBytes));
    List<Long> ends = new ArrayList<>();
    long from = rows.from();
    for (int page = largest.pageOf(from) + 1; from < rows.to(); page++) {
      long to = Math.min(rows.to(), largest.firstRow(page));
      long bytes = bytes(columns, from, to);
      if (bytes >= MIN_BYTES || to == rows.to()) {
        long chunks = Math.min(to - from, 1 + bytes / MAX_BYTES);
        for (long chunk = 1; chunk <= chunks; chunk++) {
          ends.add(from + (to - from) * chunk / chunks);
        }
        from = to;
      }
    }
    return ends;
  }

  static long bytes(Collection<ColumnPages> columns, long from, long to) {
    return (to - from) * FRAMING_BYTES
        + columns.stream()
            .filter(column -> column.leaf.isBinary())
            .mapToLong(column -> column.bytesBefore(to) - column.bytesBefore(from))
            .sum();
  }
}
