package dev.thaw.storage.replay.plan;

import dev.thaw.storage.replay.cache.SortedRun;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Some of a partition's records. The bounds are inclusive, and may be wider than the records. */
public sealed interface OffsetNode {
  long first();

  long last();

  long maxTimestamp();

  /** A file, a row group or some overlapping files. It must be opened to see what is inside. */
  record Branch(
      long first, long last, long maxTimestamp, Supplier<CompletableFuture<OffsetTree>> children)
      implements OffsetNode {}

  /** A chunk of a sorted run. It may turn out to be empty. */
  record Chunk(long first, long last, long maxTimestamp, SortedRun run, int index)
      implements OffsetNode {}
}
