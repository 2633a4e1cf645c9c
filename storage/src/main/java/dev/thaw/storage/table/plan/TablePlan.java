package dev.thaw.storage.table.plan;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.OffsetSlice;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.index.StoredSize;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.FileSurveys;
import dev.thaw.storage.table.offsets.TableOffsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/**
 * One snapshot's files, as the summaries of its blocks. A reader goes on with {@link #windows}. It
 * is immutable, and what it does not hold it loads when asked.
 */
public final class TablePlan {
  /**
   * Where the partitions of another writer's table start and end.
   *
   * @param unprovenBelow by partition, the offset below which it is not known whether there are
   *     rows
   * @param unprovenFrom by partition, the offset from which it is not known whether any rows follow
   * @param isFinal whether another load of the same snapshot would find the same
   * @param failure why some file could not be read
   */
  public record Edges(
      Map<Integer, OffsetCoverage> coverage,
      Map<Integer, Long> unprovenBelow,
      Map<Integer, Long> unprovenFrom,
      boolean isFinal,
      Optional<RuntimeException> failure) {
    /** An archive records its own. */
    static final Edges NOT_NEEDED = new Edges(Map.of(), Map.of(), Map.of(), true, Optional.empty());
  }

  private record Span(FileBlock block, RowBounds rows) {}

  private final BlockReader reader;
  private final List<FileBlock> blocks;
  private final Edges edges;

  TablePlan(BlockReader reader, List<FileBlock> blocks, Edges edges) {
    this.reader = reader;
    this.blocks = List.copyOf(blocks);
    this.edges = edges;
  }

  public Edges edges() {
    return edges;
  }

  /** Reads nothing. */
  public List<OffsetWindow> windows(int partition) {
    return OffsetSlice.cut(spans(partition), span -> span.rows.offsets(), 1).stream()
        .map(
            slice ->
                new OffsetWindow(
                    reader,
                    partition,
                    slice.offsets(),
                    slice.members().stream()
                        .mapToLong(span -> span.rows.maxTimestamp())
                        .max()
                        .orElseThrow(),
                    slice.members().stream().map(Span::block).toList(),
                    false))
        .toList();
  }

  /** Blocks until it has every file of the table. */
  public TableOffsets files() {
    return files(blocks, any -> true);
  }

  /** Blocks until it has every file of the partition. */
  public List<PartitionFile> files(int partition) {
    return files(
            blocks.stream().filter(block -> !block.summary().of(partition).isEmpty()).toList(),
            other -> other == partition)
        .of(partition);
  }

  private TableOffsets files(List<FileBlock> among, IntPredicate wanted) {
    Map<Integer, List<PartitionFile>> byPartition = new HashMap<>();
    for (FileBlock block : among) {
      List<IndexedFile> files = reader.files(block);
      FileSurveys surveys = reader.require(block, files);
      UnaryOperator<IndexedFile> deletes = reader.deletesFor(block, files);
      for (IndexedFile file : files) {
        surveys
            .of(file)
            .orElseThrow()
            .forEach(
                deletes.apply(file),
                wanted,
                (partition, rows) ->
                    byPartition.computeIfAbsent(partition, key -> new ArrayList<>()).add(rows));
      }
    }

    return new TableOffsets(byPartition, unplaced(), filesToSurvey());
  }

  /**
   * Blocks until it has some files, among them each that may have a wanted partition's last row.
   */
  public List<IndexedFile> lastFiles(IntPredicate wanted) {
    Map<Integer, ColumnBounds> known = new HashMap<>();
    blocks.forEach(block -> block.summary().addKnownTo(known));
    List<IndexedFile> files = new ArrayList<>();
    for (FileBlock block : blocks) {
      Map<Integer, ColumnBounds> own = new HashMap<>();
      block.summary().addKnownTo(own);
      if (!block.summary().unknown().isEmpty()
          || own.entrySet().stream()
              .anyMatch(
                  span ->
                      wanted.test(span.getKey())
                          && span.getValue().max()
                              == requireNonNull(known.get(span.getKey())).max())) {
        List<IndexedFile> all = reader.files(block);
        all.stream().map(reader.deletesFor(block, all)).forEach(files::add);
      }
    }
    return files;
  }

  public StoredSize storedSize(TableLayout layout) {
    return StoredSize.of(
        layout,
        total(BlockSummary.Totals::bytes),
        total(BlockSummary.Totals::rows),
        total(BlockSummary.Totals::storedOnce));
  }

  /** Counts the rows without a partition or an offset, in the files that the summaries know. */
  public long unplaced() {
    return total(BlockSummary.Totals::unplaced);
  }

  public int filesToSurvey() {
    return (int) total(BlockSummary.Totals::toSurvey);
  }

  private long total(ToLongFunction<BlockSummary.Totals> field) {
    return blocks.stream().map(block -> block.summary().totals()).mapToLong(field).sum();
  }

  private List<Span> spans(int partition) {
    return blocks.stream()
        .map(block -> new Span(block, block.summary().of(partition)))
        .filter(span -> !span.rows.isEmpty())
        .sorted(Comparator.comparingLong(span -> span.rows.offsets().min()))
        .toList();
  }
}
