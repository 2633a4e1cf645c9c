package dev.thaw.storage.replay.load;

import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;

/** Works out a topic's contents after each change of its table. It blocks, on one thread. */
public interface ContentsReader {
  TopicContents read(Catalog catalog, Table table);

  /** Whether the contents may have changed although the table has not. */
  default boolean isOutdated(Catalog catalog) {
    return false;
  }
}
