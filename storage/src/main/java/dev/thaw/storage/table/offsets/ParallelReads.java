package dev.thaw.storage.table.offsets;

import dev.thaw.storage.failure.UnusableTableException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Reads several files at a time. */
public final class ParallelReads {
  /** Enough threads to hide storage's latency, and few enough to leave some for consumers. */
  private static final int MAX_THREADS = 4;

  private ParallelReads() {}

  /** Blocks until every worker has ended. A failure ends only its own worker. */
  public static <T> void forEach(List<T> items, Executor readers, Consumer<T> action) {
    Queue<T> left = new ConcurrentLinkedQueue<>(items);
    Runnable worker =
        () -> {
          for (T item = left.poll(); item != null; item = left.poll()) {
            action.accept(item);
          }
        };
    try {
      CompletableFuture.allOf(
              IntStream.range(0, Math.min(MAX_THREADS, items.size()))
                  .mapToObj(i -> CompletableFuture.runAsync(worker, readers))
                  .toArray(CompletableFuture<?>[]::new))
          .get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof UnusableTableException refusal
          ? refusal
          : new CompletionException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("stopped while reading the table's files", e);
    }
  }
}
