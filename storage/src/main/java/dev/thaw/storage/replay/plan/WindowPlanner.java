package dev.thaw.storage.replay.plan;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.failure.StalePlanException;
import dev.thaw.storage.table.plan.OffsetWindow;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Plans the top of an {@link OffsetTree}: a partition's {@link OffsetWindow}s, each of which opens
 * into narrower ones, or into files for the {@link FilePlanner}. It is thread-safe. Windows open on
 * threads of their own, because they can wait long for surveys.
 */
public record WindowPlanner(FilePlanner files, Executor openers) {
  private static final int DELETE_BYTES = 200;
  private static final int WINDOW_BYTES = 600;

  private record WindowKey(RecordSource.Key source, OffsetWindow.Name window)
      implements SubtreeCache.Key {
    /** Each fetch looks up several keys, and hashing a layout is slow. */
    @Override
    public int hashCode() {
      return 31 * (31 * window.offsets().hashCode() + window.partition())
          + window.table().hashCode();
    }
  }

  /** Reads nothing. {@code source} names how the rows of every file become records. */
  public OffsetTree plan(TableFiles table, RecordSource.Key source, List<OffsetWindow> windows) {
    return new OffsetTree(
        windows.stream()
            .map(
                window ->
                    files.subtrees.branch(
                        new WindowKey(table.keyOf(source), window.name()),
                        window.name().offsets(),
                        window.maxTimestamp(),
                        () ->
                            completedFuture(window)
                                .thenApplyAsync(same -> open(table, source, window), openers)))
            .toList());
  }

  private SubtreeCache.Subtree open(
      TableFiles table, RecordSource.Key source, OffsetWindow window) {
    OffsetWindow.Contents contents = window.open();
    if (!contents.windows().isEmpty()) {
      return new SubtreeCache.Subtree(
          plan(table, source, contents.windows()),
          (long) WINDOW_BYTES * contents.windows().size(),
          () -> false);
    }
    List<OffsetNode> nodes =
        new ArrayList<>(files.nodes(table, contents.files(), window.name().partition()));
    AtomicBoolean hasRecovered = new AtomicBoolean();
    contents.unreadable().forEach(file -> nodes.add(blocking(file, hasRecovered)));
    long heapBytes =
        (long) FileSplit.HEAP_BYTES * (contents.files().size() + contents.unreadable().size())
            + contents.files().stream()
                .mapToLong(file -> (long) DELETE_BYTES * file.file().deletes().size())
                .sum();
    return new SubtreeCache.Subtree(new OffsetTree(nodes), heapBytes, hasRecovered::get);
  }

  /** Fails every read of the offsets that the file may hold, and no other, until it can be read. */
  private OffsetNode blocking(OffsetWindow.Unreadable file, AtomicBoolean hasRecovered) {
    return new OffsetNode.Branch(
        file.offsets().min(),
        file.offsets().max(),
        file.maxTimestamp(),
        () ->
            completedFuture(file)
                .thenApplyAsync(
                    same -> {
                      file.retry().run();
                      hasRecovered.set(true);
                      throw new StalePlanException("a file can be read again");
                    },
                    openers));
  }
}
