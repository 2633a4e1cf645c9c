package dev.thaw.storage.table.offsets;

import dev.thaw.storage.table.generic.RecordPositionReader;
import java.util.function.Predicate;
import org.apache.iceberg.data.Record;

/**
 * Which rows of a file are repeats.
 *
 * @param elsewhere the offsets that replay takes from another file
 * @param twice the offsets that the file has several rows for. The first of them is the record.
 */
public record FileRepeats(OffsetSet elsewhere, OffsetSet twice) {
  public static final FileRepeats NONE = new FileRepeats(new OffsetSet(), new OffsetSet());

  /** Returns a test for repeats, which must be given all the file's rows in order. */
  public Predicate<Record> matcher(RecordPositionReader positions) {
    OffsetSet seen = new OffsetSet();
    return row -> {
      int partition = positions.partition(row);
      long offset = positions.offset(row);
      return partition >= 0
          && (elsewhere.contains(partition, offset)
              || (twice.contains(partition, offset) && !seen.add(partition, offset)));
    };
  }

  long heapBytes() {
    return elsewhere.heapBytes() + twice.heapBytes();
  }
}
