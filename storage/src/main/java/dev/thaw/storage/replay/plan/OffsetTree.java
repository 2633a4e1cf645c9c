package dev.thaw.storage.replay.plan;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.replay.settings.ReadOptions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One level of the tree that leads from an offset to its chunks. {@link FilePlanner} opens the
 * branches. Nodes may overlap: if several have a row for one offset, the node given last wins.
 */
public final class OffsetTree {
  /**
   * The chunks whose range holds an offset.
   *
   * @param nextStart no other record lies between that offset and this one
   */
  public record Cover(List<OffsetNode.Chunk> chunks, long nextStart) {
    /** Returns the offset at which one of these chunks ends, or another may start. */
    public long end() {
      return chunks.stream().mapToLong(chunk -> chunk.last() + 1).reduce(nextStart, Math::min);
    }

    /** Chunks that overlap are merged record by record, so they are not compressed first. */
    public Cover readWith(ReadOptions options) {
      ReadOptions each = chunks.size() == 1 ? options : options.uncompressed();
      List<OffsetNode.Chunk> styled = new ArrayList<>(chunks.size());
      for (OffsetNode.Chunk chunk : chunks) {
        styled.add(
            new OffsetNode.Chunk(
                chunk.first(),
                chunk.last(),
                chunk.maxTimestamp(),
                chunk.run().readWith(each),
                chunk.index()));
      }
      return new Cover(styled, nextStart);
    }

    private Cover plus(Cover other) {
      return new Cover(
          Stream.concat(chunks.stream(), other.chunks.stream()).toList(),
          Math.min(nextStart, other.nextStart));
    }
  }

  private final List<OffsetNode> nodes;

  /** Where each node stood in the given list. */
  private final int[] inputPositions;

  /** The greatest last offset of the nodes up to each index. */
  private final long[] reach;

  OffsetTree(List<? extends OffsetNode> unsorted) {
    inputPositions =
        IntStream.range(0, unsorted.size())
            .boxed()
            .sorted(Comparator.comparingLong(i -> unsorted.get(i).first()))
            .mapToInt(Integer::intValue)
            .toArray();
    nodes = Arrays.stream(inputPositions).<OffsetNode>mapToObj(unsorted::get).toList();
    reach = nodes.stream().mapToLong(OffsetNode::last).toArray();
    for (int i = 1; i < reach.length; i++) {
      reach[i] = Math.max(reach[i], reach[i - 1]);
    }
  }

  public List<OffsetNode> list() {
    return nodes;
  }

  /** Opens only the files and row groups whose bounds hold {@code offset}. */
  public CompletableFuture<Cover> cover(long offset) {
    int later = firstStartingAfter(offset);
    long nextStart = later < nodes.size() ? nodes.get(later).first() : Long.MAX_VALUE;
    CompletableFuture<Cover> cover = completedFuture(new Cover(List.of(), nextStart));
    List<Integer> holding = new ArrayList<>(1);
    for (int i = later - 1; i >= 0 && reach[i] >= offset; i--) {
      if (nodes.get(i).last() >= offset) {
        holding.add(i);
      }
    }
    holding.sort(Comparator.comparingInt(i -> -inputPositions[i]));
    for (int i : holding) {
      cover = cover.thenCombine(coverOf(nodes.get(i), offset), Cover::plus);
    }
    return cover;
  }

  /** Finds a chunk that begins below {@code offset}, and as late as can be. */
  public CompletableFuture<Optional<OffsetNode.Chunk>> chunkBefore(long offset) {
    return chunkBefore(offset, firstStartingAfter(offset - 1) - 1);
  }

  private CompletableFuture<Optional<OffsetNode.Chunk>> chunkBefore(long offset, int index) {
    if (index < 0) {
      return completedFuture(Optional.empty());
    }
    if (nodes.get(index) instanceof OffsetNode.Branch branch) {
      return branch
          .children()
          .get()
          .thenCompose(children -> children.chunkBefore(offset))
          .thenCompose(
              found -> found.isPresent() ? completedFuture(found) : chunkBefore(offset, index - 1));
    }
    return completedFuture(Optional.of((OffsetNode.Chunk) nodes.get(index)));
  }

  private static CompletableFuture<Cover> coverOf(OffsetNode node, long offset) {
    return node instanceof OffsetNode.Branch branch
        ? branch.children().get().thenCompose(children -> children.cover(offset))
        : completedFuture(new Cover(List.of((OffsetNode.Chunk) node), Long.MAX_VALUE));
  }

  private int firstStartingAfter(long offset) {
    int low = 0;
    int high = nodes.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (nodes.get(middle).first() > offset) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
}
