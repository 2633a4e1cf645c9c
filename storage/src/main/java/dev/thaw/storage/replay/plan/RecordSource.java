package dev.thaw.storage.replay.plan;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/** Reads a table's data files as a topic's records, in file order, with deletes applied. */
public interface RecordSource {

  interface Sink {
    void accept(int partition, KafkaRecord record);
  }

  /**
   * Names everything that decides which records come of a file's rows. Cached bytes are served to
   * every source with an equal key, so each kind of source declares a private record of its own.
   */
  interface Key {}

  Key key(IndexedFile file);

  /** Bounds a partition's offsets in these rows, given the statistics of their offset column. */
  default ColumnBounds offsets(
      IndexedFile file, int partition, Range rows, ColumnBounds statistics) {
    return statistics;
  }

  /** The tuned reader needs this to find the same columns and the same deleted rows in a file. */
  GenericReader reader();

  /**
   * Reads the split of the file that starts at {@code start}.
   *
   * @param rows picks rows by their order among those that the generic reader gives for the split
   */
  void read(IndexedFile file, long start, long length, IntPredicate rows, Sink sink);

  /** Returns a sink for one pass over a split, which passes on only those rows. */
  static <T> Consumer<T> only(IntPredicate rows, Consumer<T> sink) {
    AtomicInteger next = new AtomicInteger();
    return row -> {
      if (rows.test(next.getAndIncrement())) {
        sink.accept(row);
      }
    };
  }
}
