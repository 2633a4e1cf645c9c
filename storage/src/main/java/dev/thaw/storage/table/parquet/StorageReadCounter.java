package dev.thaw.storage.table.parquet;

import java.util.concurrent.atomic.LongAdder;

/** Counts this process's reads of Parquet files. Each would be a request to an object store. */
public final class StorageReadCounter {
  private static final LongAdder REQUESTS = new LongAdder();
  private static final LongAdder BYTES = new LongAdder();

  private StorageReadCounter() {}

  public static long requests() {
    return REQUESTS.sum();
  }

  public static long bytes() {
    return BYTES.sum();
  }

  static void countRequest() {
    REQUESTS.increment();
  }

  static void countBytes(int count) {
    BYTES.add(count);
  }
}
