package dev.thaw.storage.replay.plan;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.parquet.ForeignIds;

/**
 * Reads a table's data files as the records of a topic, in file order, with delete files applied.
 */
public interface RecordSource {
  /** Takes a record and its partition. */
  interface Sink {
    void accept(int partition, KafkaRecord row);
  }

  /**
   * Names everything that decides which records come of a file's rows. Cached bytes are served to
   * every source with an equal key, so each kind of source declares a private record of its own.
   */
  interface Key {}

  Key key(IndexedFile file);

  /**
   * The offsets that some of the file's rows can have in a partition, given their offset column's
   * statistics.
   */
  default ColumnBounds offsets(
      IndexedFile file, int partition, Range rows, ColumnBounds statistics) {
    return statistics;
  }

  /** For the tuned reader, which must find the same columns in a file. */
  ForeignIds foreignIds();

  /** Reads the split of the file that starts at {@code start}. */
  void read(IndexedFile file, long start, long length, Sink sink);
}
