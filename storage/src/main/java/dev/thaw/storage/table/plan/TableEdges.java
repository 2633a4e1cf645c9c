package dev.thaw.storage.table.plan;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.offsets.FileSurveys;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Finds where each partition starts and ends in another writer's table, which does not say. It
 * surveys files from the lowest offsets up and from the highest down, and stops where statistics
 * show that no other file can move an edge. For one thread and one load.
 *
 * <p>Files that it cannot read, or has no time for, widen the edges by their statistics. Such an
 * edge is unproven. Replay serves nothing below the first row that is known, and skips nothing
 * after the last that it finds.
 */
final class TableEdges {
  private static final int MAX_BATCH = 8;
  private static final int MAX_FAILURES = 256;

  private enum Side {
    START,
    END;

    /** The lower this is, the further out the offsets reach. */
    long rank(ColumnBounds offsets) {
      return this == START ? offsets.min() : -offsets.max();
    }
  }

  private final BlockReader reader;
  private final List<FileBlock> blocks;
  private final Map<Integer, ColumnBounds> known = new HashMap<>();
  private final List<RowBounds> open = new ArrayList<>();
  private final List<RuntimeException> failures = new ArrayList<>();
  private long surveysLeft;
  private int failuresLeft;

  /** It replaces each block that it learns more about. */
  TableEdges(BlockReader reader, List<FileBlock> blocks) {
    this.reader = reader;
    this.blocks = blocks;
    blocks.forEach(block -> block.summary().addKnownTo(known));
  }

  /** A first record needs no end, so the ends get at most {@code maxForEnds} surveys. */
  TablePlan.Edges find(int maxForEnds) {
    List<RowBounds> beforeStarts = search(Side.START, Long.MAX_VALUE);
    List<RowBounds> afterEnds = search(Side.END, maxForEnds);
    Map<Integer, ColumnBounds> widest = new HashMap<>(known);
    for (RowBounds files : beforeStarts) {
      if (!files.namesItsPartitions()) {
        // Such a file could hold any record at all.
        throw failures.get(0);
      }
      LongStream.rangeClosed(files.partitions().min(), files.partitions().max())
          .forEach(
              partition -> widest.merge((int) partition, files.offsets(), ColumnBounds::enclosing));
    }
    for (RowBounds files : afterEnds) {
      widest.replaceAll(
          (partition, offsets) ->
              files.mayHold(partition)
                  ? new ColumnBounds(offsets.min(), Math.max(offsets.max(), files.offsets().max()))
                  : offsets);
    }
    Map<Integer, OffsetCoverage> coverage = new HashMap<>();
    Map<Integer, Long> unprovenBelow = new HashMap<>();
    Map<Integer, Long> unprovenFrom = new HashMap<>();
    widest.forEach(
        (partition, offsets) -> {
          coverage.put(partition, OffsetCoverage.of(new Range(offsets.min(), offsets.max() + 1)));
          ColumnBounds proven = known.get(partition);
          if (proven == null || offsets.min() < proven.min()) {
            unprovenBelow.put(partition, proven == null ? Long.MAX_VALUE : proven.min());
          }
          if (proven == null || proven.max() < offsets.max()) {
            unprovenFrom.put(partition, proven == null ? offsets.min() : proven.max() + 1);
          }
        });
    return new TablePlan.Edges(
        coverage,
        unprovenBelow,
        unprovenFrom,
        beforeStarts.isEmpty() && afterEnds.isEmpty(),
        failures.stream().findFirst());
  }

  /** Returns bounds on the files that were not read, and may still move an edge on this side. */
  private List<RowBounds> search(Side side, long maxSurveys) {
    surveysLeft = maxSurveys;
    failuresLeft = MAX_FAILURES;
    open.clear();
    List<Integer> outermostFirst =
        IntStream.range(0, blocks.size())
            .boxed()
            .filter(index -> !unknownOf(index).isEmpty())
            .sorted(
                Comparator.comparingLong(
                    index ->
                        unknownOf(index).stream()
                            .mapToLong(files -> side.rank(files.offsets()))
                            .min()
                            .orElseThrow()))
            .toList();
    for (int index : outermostFirst) {
      if (canGoOn() && unknownOf(index).stream().anyMatch(files -> mayMove(side, files))) {
        blocks.set(index, search(side, blocks.get(index)));
      } else {
        open.addAll(unknownOf(index));
      }
    }
    return open.stream().filter(files -> mayMove(side, files)).toList();
  }

  private FileBlock search(Side side, FileBlock block) {
    List<IndexedFile> files = reader.files(block);
    FileSurveys surveys = reader.surveys(block);
    BlockSummary.of(block.summary().from(), files, surveys::of).addKnownTo(known);
    Iterator<IndexedFile> outermostFirst =
        files.stream()
            .filter(file -> surveys.of(file).isEmpty())
            .sorted(Comparator.comparingLong(file -> side.rank(RowBounds.of(file).offsets())))
            .iterator();
    for (int size = 1; outermostFirst.hasNext(); size = Math.min(2 * size, MAX_BATCH)) {
      List<IndexedFile> batch = new ArrayList<>();
      while (batch.size() < size && outermostFirst.hasNext()) {
        IndexedFile file = outermostFirst.next();
        if (mayMove(side, RowBounds.of(file)) && canGoOn()) {
          batch.add(file);
        } else if (mayMove(side, RowBounds.of(file))) {
          open.add(RowBounds.of(file));
        }
      }
      survey(block, surveys, batch);
    }
    // A reader may have surveyed some of the files meanwhile, which the loop then passed over.
    BlockSummary summary = BlockSummary.of(block.summary().from(), files, surveys::of);
    summary.addKnownTo(known);
    return new FileBlock(block.manifest(), summary);
  }

  private void survey(FileBlock block, FileSurveys surveys, List<IndexedFile> batch) {
    reader
        .survey(block, surveys, batch)
        .forEach(
            (file, failure) -> {
              open.add(RowBounds.of(file));
              failures.add(failure);
              failuresLeft--;
            });
    surveysLeft -= batch.size();
    BlockSummary.of(0, batch, surveys::of).addKnownTo(known);
  }

  private boolean canGoOn() {
    return surveysLeft > 0 && failuresLeft > 0;
  }

  private boolean mayMove(Side side, RowBounds files) {
    if (files.isEmpty()) {
      return false;
    }
    for (long partition = files.partitions().min();
        partition <= files.partitions().max();
        partition++) {
      ColumnBounds proven = known.get((int) partition);
      if (proven == null || side.rank(files.offsets()) < side.rank(proven)) {
        return true;
      }
    }
    return false;
  }

  private List<RowBounds> unknownOf(int index) {
    return blocks.get(index).summary().unknown();
  }
}
