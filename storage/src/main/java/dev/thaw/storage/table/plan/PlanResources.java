package dev.thaw.storage.table.plan;

import dev.thaw.storage.table.index.DeleteManifest;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.offsets.FileSurveys;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.storage.threads.LoadOnceCache;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;

/**
 * What the plans of all tables share: the store, the threads that read files, and bounded caches.
 */
public final class PlanResources {
  private static final long MAX_BYTES = Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 8);
  private static final int FILE_BYTES = 800;

  final PlanStore store;
  final Executor readers;
  final LoadOnceCache<List<Object>, List<IndexedFile>> files =
      new LoadOnceCache<>(
          MAX_BYTES / 2, list -> (long) FILE_BYTES * (list.size() + 1), Duration.ofMinutes(10));
  final LoadOnceCache<String, FileSurveys> surveys =
      new LoadOnceCache<>(MAX_BYTES / 4, FileSurveys::heapBytes, Duration.ofHours(1));
  final LoadOnceCache<List<Object>, DeleteManifest> deletes =
      new LoadOnceCache<>(MAX_BYTES / 4, DeleteManifest::heapBytes, Duration.ofHours(1));

  public PlanResources(PlanStore store, Executor readers) {
    this.store = store;
    this.readers = readers;
  }

  public OffsetScanner newScanner() {
    return new OffsetScanner(readers, store);
  }
}
