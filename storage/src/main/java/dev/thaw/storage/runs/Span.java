package dev.thaw.storage.runs;

import dev.thaw.storage.cache.Run;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Some of a partition's records. The bounds are inclusive, and may be wider than the records. */
public sealed interface Span {
  long first();

  long last();

  long maxTimestamp();

  /** A file or a row group, which must be opened to see what is inside. */
  record Branch(
      long first, long last, long maxTimestamp, Supplier<CompletableFuture<Spans>> children)
      implements Span {}

  /** A chunk of a sorted run. It may turn out to be empty. */
  record Chunk(long first, long last, long maxTimestamp, Run run, int index) implements Span {}
}
