package dev.thaw.storage.replay;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.replay.cache.SortedRun;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import dev.thaw.storage.replay.settings.ReadOptions;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;

/**
 * One bounded step of a search through a filtered {@link OffsetTree}. Opening a row group is what
 * searches it, so the step opens several branches at once, in the order of their offsets. It stops
 * when it has found a reply's worth of chunks, or after a moment, so that a consumer's position
 * moves however long a gap is. The chunks are then decoded side by side.
 *
 * <p>It runs on one worker at a time, and never blocks.
 */
final class SearchStep {
  private static final Duration MAX_TIME = Duration.ofMillis(200);
  private static final int BRANCHES_AT_ONCE = 8;

  /** This bounds the decoding of one step where few of the rows match. */
  private static final long MAX_PAGE_BYTES = 16 << 20;

  private final ReplayResources resources;
  private final OffsetTree tree;
  private final long from;
  private final ReadOptions options;
  private final long deadline = System.nanoTime() + MAX_TIME.toNanos();
  private final PriorityQueue<OffsetNode> ahead =
      new PriorityQueue<>(Comparator.comparingLong(OffsetNode::first));
  private final List<OffsetNode.Chunk> found = new ArrayList<>();
  private long end;
  private long bytes;
  private long pageBytes;

  SearchStep(ReplayResources resources, OffsetTree tree, long from, long end, ReadOptions options) {
    this.resources = resources;
    this.tree = tree;
    this.from = from;
    this.end = end;
    this.options = options;
  }

  /** Returns the matches, and starts on the next step unless memory is short. */
  CompletableFuture<ColdBatches> read() {
    long limit = end;
    return search()
        .thenCompose(
            self -> {
              List<CompletableFuture<ByteBuf>> loads =
                  found.stream()
                      .map(chunk -> resources.cache.acquire(chunk.run(), chunk.index(), 0))
                      .toList();
              if (end < limit && !options.takesTurns()) {
                new SearchStep(resources, tree, end, limit, options).search();
              }
              // The reader meets any failure again, after the records that come before it.
              return CompletableFuture.allOf(loads.toArray(CompletableFuture<?>[]::new))
                  .handle(
                      (loaded, failure) ->
                          new BatchReader(
                              resources,
                              tree,
                              from,
                              end,
                              new ReadOptions(options.maxBytes(), options.style(), 0)))
                  .thenComposeAsync(BatchReader::readWithoutStretching, resources.workers)
                  .whenComplete(
                      (read, failure) -> loads.forEach(load -> load.thenAccept(ByteBuf::release)));
            });
  }

  /** Finds the step's chunks, lowers {@link #end} to where it has got, and starts their loads. */
  private CompletableFuture<SearchStep> search() {
    return completedFuture(tree)
        .thenComposeAsync(
            top -> {
              enqueue(top);
              return advance();
            },
            resources.workers)
        .thenApply(
            self -> {
              prefetch();
              return this;
            });
  }

  private CompletableFuture<SearchStep> advance() {
    while (!ahead.isEmpty() && ahead.element().first() < end) {
      if (ahead.element().first() > from && hasEnough()) {
        end = ahead.element().first();
      } else if (ahead.element() instanceof OffsetNode.Chunk chunk) {
        ahead.remove();
        SortedRun run = chunk.run().readWith(options);
        found.add(
            new OffsetNode.Chunk(
                chunk.first(), chunk.last(), chunk.maxTimestamp(), run, chunk.index()));
        bytes += run.bytes(chunk.index());
        pageBytes += run.pageBytes(chunk.index(), chunk.index() + 1);
      } else {
        return openBranches();
      }
    }
    return completedFuture(this);
  }

  private CompletableFuture<SearchStep> openBranches() {
    List<OffsetNode.Branch> branches = new ArrayList<>();
    while (branches.size() < (options.takesTurns() ? 1 : BRANCHES_AT_ONCE)
        && ahead.peek() instanceof OffsetNode.Branch branch
        && branch.first() < end) {
      branches.add(branch);
      ahead.remove();
    }
    List<CompletableFuture<OffsetTree>> opened =
        branches.stream().map(branch -> branch.children().get()).toList();
    return CompletableFuture.allOf(opened.toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> opened)
        .thenComposeAsync(
            all -> {
              for (int i = 0; i < all.size(); i++) {
                if (all.get(i).isCompletedExceptionally() && branches.get(i).first() > from) {
                  // The step that begins there reports the failure.
                  end = Math.min(end, branches.get(i).first());
                } else {
                  enqueue(all.get(i).join());
                }
              }
              return advance();
            },
            resources.workers);
  }

  private boolean hasEnough() {
    return bytes >= options.maxBytes()
        || pageBytes >= MAX_PAGE_BYTES / (options.takesTurns() ? BRANCHES_AT_ONCE : 1)
        || System.nanoTime() - deadline > 0;
  }

  private void enqueue(OffsetTree level) {
    level.list().stream()
        .filter(node -> node.last() >= from && node.first() < end)
        .forEach(ahead::add);
  }

  /** Neighbouring chunks are loaded together, with one request for each column. */
  private void prefetch() {
    for (int i = 0; i < found.size(); ) {
      OffsetNode.Chunk first = found.get(i);
      long together = 0;
      int index = first.index();
      do {
        together += first.run().bytes(index++);
      } while (++i < found.size() && found.get(i).index() == index && index < first.run().chunks());
      resources.cache.prefetch(first.run(), first.index(), Math.max(1, together), 0);
    }
  }
}
