package dev.thaw.storage.table.progress;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.generic.TimestampScan;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;

/** Where each partition's rows end, by the files themselves. */
final class LastRows {
  private LastRows() {}

  /**
   * Returns, by partition, one past the last row's offset, or the start. A file whose statistics
   * are missing or span partitions has to be read, the latest first, until the checkpoint is met.
   */
  static Map<Integer, Long> of(
      Table table, List<IndexedFile> files, Map<Integer, OffsetCoverage> checkpoint) {
    Map<Integer, Long> ends = new HashMap<>();
    checkpoint.forEach((partition, coverage) -> ends.put(partition, coverage.start()));
    List<IndexedFile> unclear = new ArrayList<>();
    for (IndexedFile file : files) {
      if (file.partitions().isSingle() && file.offsets().max() != Long.MAX_VALUE) {
        ends.computeIfPresent(
            (int) file.partitions().min(),
            (partition, end) -> Math.max(end, file.offsets().max() + 1));
      } else {
        unclear.add(file);
      }
    }
    unclear.sort(Comparator.comparingLong((IndexedFile file) -> file.offsets().max()).reversed());
    for (IndexedFile file : unclear) {
      if (ends.entrySet().stream()
          .anyMatch(
              end ->
                  file.partitions().contains(end.getKey())
                      && file.offsets().max() >= end.getValue()
                      && end.getValue() < requireNonNull(checkpoint.get(end.getKey())).rowsEnd())) {
        new TimestampScan(table)
            .read(
                file,
                row ->
                    ends.computeIfPresent(
                        row.partition(), (partition, end) -> Math.max(end, row.offset() + 1)));
      }
    }
    return ends;
  }
}
