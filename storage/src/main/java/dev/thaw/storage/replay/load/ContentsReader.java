package dev.thaw.storage.replay.load;

import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;

/**
 * Works out one topic's contents after each change of its table. It blocks, and is for one thread.
 */
public interface ContentsReader {
  TopicContents read(Catalog catalog, Table table);
}
