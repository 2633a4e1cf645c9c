package dev.thaw.storage.replay.plan;

import static dev.thaw.storage.replay.plan.SubtreeCache.NODE_BYTES;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.cache.MemoryBudget;
import dev.thaw.storage.replay.filter.FileSearch;
import dev.thaw.storage.replay.plan.SubtreeCache.Subtree;
import dev.thaw.storage.replay.settings.ReadOptions;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.OffsetSlice;
import dev.thaw.storage.table.index.OverlapPartitioner;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.parquet.ForeignIds;
import dev.thaw.storage.table.parquet.ParquetFile;
import dev.thaw.storage.table.parquet.RowGroup;
import dev.thaw.storage.table.parquet.RowGroupSearch;
import dev.thaw.storage.table.parquet.SearchedFile;
import dev.thaw.storage.threads.LoadOnceCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Plans the part of an {@link OffsetTree} that leads from data files to chunks. A file opens into
 * row groups, by {@link ParquetFile#open}. A row group opens into the chunks of a {@link
 * TunedParquetRun} if it is sorted and the tuned reader can decode it. Everything else is sorted by
 * {@link SortedCopies}, and opens into the chunks of a {@link MergedRun}.
 *
 * <p>It is thread-safe, and opens branches on loader threads. A branch is opened again if one of
 * its sorted copies was dropped, or a decoding has corrected its plan.
 */
public final class FilePlanner implements AutoCloseable {
  /** Row groups that overlap more than this are sorted together. */
  private static final int MAX_GROUP_DEPTH = 2;

  /** Names a range of overlapping files by all that is in it, and is still quick to look up. */
  private record OverlapKey(int hash, int partition, ColumnBounds range, List<FileSplit.Key> files)
      implements SubtreeCache.Key {
    @Override
    public int hashCode() {
      return hash;
    }
  }

  final SubtreeCache subtrees;
  private final Executor loaders;

  /**
   * A footer is far larger than the nodes of its row groups. It is cached apart from them, so that
   * a replay of many partitions needs it once for each row group, and not for each read.
   */
  private final LoadOnceCache<FileSplit.Key, ParquetFile> footers;

  private final ChunkCache cache;
  private final SortedCopies copies;

  public FilePlanner(long maxBytes, ChunkCache cache, SortedCopies copies, Executor loaders) {
    this.cache = cache;
    this.copies = copies;
    this.loaders = loaders;
    this.subtrees = new SubtreeCache(maxBytes * 2 / 3);
    this.footers = new LoadOnceCache<>(maxBytes / 3, ParquetFile::heapBytes, Duration.ofMinutes(5));
  }

  /** Reads nothing: a file is opened when a reader first reaches its offsets. */
  public OffsetTree plan(TableFiles table, List<PartitionFile> files, int partition) {
    return new OffsetTree(nodes(table, files, partition));
  }

  List<OffsetNode> nodes(TableFiles table, List<PartitionFile> files, int partition) {
    OverlapPartitioner sorted = OverlapPartitioner.of(files);
    List<OffsetNode> nodes = new ArrayList<>();
    sorted.sideBySide().forEach(file -> nodes.add(fileNode(table, file, partition)));
    sorted.mergeRanges().forEach(range -> nodes.add(overlapNode(table, range, partition)));
    return nodes;
  }

  public void dropSpilled(Duration age) {
    copies.dropSpilled(age);
    forgetStale();
  }

  @Override
  public void close() {
    copies.close();
  }

  private OffsetNode overlapNode(
      TableFiles table, OffsetSlice<PartitionFile> range, int partition) {
    List<PartitionFile> files = range.members();
    ColumnBounds offsets = range.offsets();
    List<FileSplit> splits = new ArrayList<>();
    files.forEach(file -> splits.add(FileSplit.of(table, file.file())));
    // A merge takes an offset from the first split that has it, and the last file must win.
    Collections.reverse(splits);
    List<FileSplit.Key> keys = splits.stream().map(FileSplit::key).toList();
    return subtrees.branch(
        new OverlapKey(Objects.hash(partition, offsets, keys), partition, offsets, keys),
        offsets,
        files.stream().mapToLong(PartitionFile::maxTimestamp).max().orElseThrow(),
        () -> sortAndMerge(splits, partition, offsets));
  }

  private OffsetNode fileNode(TableFiles table, PartitionFile file, int partition) {
    boolean seekable =
        file.sortedRows().isPresent() && file.file().file().format() == FileFormat.PARQUET;
    return branchOf(
        FileSplit.of(table, file.file()),
        partition,
        file.offsets(),
        file.maxTimestamp(),
        key -> {
          if (table.search().filter(search -> !search.mayMatch(file.file())).isPresent()) {
            return Optional.of(Subtree.EMPTY);
          }
          return seekable ? openFile(table, file, partition) : Optional.empty();
        });
  }

  private List<RowGroup> rowGroups(TableFiles table, IndexedFile file) {
    ForeignIds ids = table.source().reader().foreignIds();
    return footers
        .get(
            FileSplit.of(table.searchedBy(Optional.empty()), file.withDeletes(List.of())).key(),
            () -> ParquetFile.open(table.io(), file.file(), table.layout(), ids))
        .rowGroups();
  }

  private Optional<Subtree> openFile(TableFiles table, PartitionFile file, int partition) {
    Range rows = file.sortedRows().orElseThrow();
    List<OffsetNode> nodes = new ArrayList<>();
    List<ColumnBounds> unmixed = new ArrayList<>();
    Optional<SearchedFile> searched = table.search().map(search -> search.open(file.file()));
    if (searched.filter(found -> !found.mayMatch()).isPresent()) {
      return Optional.of(Subtree.EMPTY);
    }
    List<RowGroup> groups = rowGroups(table, file.file());
    for (int index = 0; index < groups.size(); index++) {
      RowGroup group = groups.get(index);
      ColumnBounds offsets =
          table
              .source()
              .offsets(file.file(), partition, group.rows(), group.offsets())
              .within(file.offsets());
      if (!group.within(rows).isEmpty()
          && !offsets.isEmpty()
          && (searched.isEmpty() || searched.get().mayMatch(index))) {
        nodes.add(
            branchOf(
                FileSplit.of(table, file.file(), group),
                partition,
                offsets,
                Math.min(group.maxTimestamp(), file.maxTimestamp()),
                new RowGroupOpener(table, file, index)::open));
        // The first and the last group may hold other partitions, which widen their statistics.
        if (group.within(rows).size() == group.rows().size()) {
          unmixed.add(offsets);
        }
      }
    }
    // The node given last wins. As in a sorted copy, that must be the first row with an offset.
    Collections.reverse(nodes);
    long heapBytes = FileSplit.HEAP_BYTES + 2L * NODE_BYTES * nodes.size();
    return OverlapPartitioner.depth(unmixed.stream()) > MAX_GROUP_DEPTH
        ? Optional.empty()
        : Optional.of(new Subtree(new OffsetTree(nodes), heapBytes, () -> false));
  }

  /** Opens one row group for the tuned reader. */
  private final class RowGroupOpener {
    private final TableFiles table;
    private final PartitionFile file;
    private final int index;

    /** What a decoding has learnt must outlast the cached footer. */
    private volatile @Nullable RowGroup corrected;

    RowGroupOpener(TableFiles table, PartitionFile file, int index) {
      this.table = table;
      this.file = file;
      this.index = index;
    }

    Optional<Subtree> open(FileSplit.PartitionKey key) {
      if (!table.keepsStoredOffsets()
          || file.file().hasEqualityDeletes()
          || table.search().filter(FileSearch::needsGenericRows).isPresent()) {
        return Optional.empty();
      }
      Optional<FileSearch.Candidates> found = table.search().map(this::find);
      if (found.filter(candidates -> candidates.rows().isEmpty()).isPresent()) {
        return Optional.of(Subtree.EMPTY);
      }
      RowGroup kept = corrected;
      RowGroup group = kept != null ? kept : rowGroups(table, file.file()).get(index);
      int corrections = group.corrections();
      if (!group.isDecodable()) {
        return Optional.empty();
      }
      RoaringBitmap deleted = table.source().reader().deletedRows(file.file(), group.rows());
      try (MemoryBudget.Reservation memory = cache.reserve(group.offsetColumnBytes())) {
        return group
            .chunks(group.within(file.sortedRows().orElseThrow()))
            .map(chunks -> new TunedParquetRun(key, group, chunks, deleted, ReadOptions.plain(1)))
            .map(
                run ->
                    new Subtree(
                        found.isEmpty()
                            ? run.tree()
                            : FilteredRun.treeOf(
                                run, found.get(), table.search().orElseThrow().filter()),
                        (long) NODE_BYTES * run.chunks()
                            + group.heapBytes()
                            + deleted.getLongSizeInBytes()
                            + found
                                .map(candidates -> 2 * candidates.rows().getLongSizeInBytes())
                                .orElse(0L),
                        () -> wasCorrected(group, corrections)));
      }
    }

    private FileSearch.Candidates find(FileSearch search) {
      SearchedFile opened = search.open(file.file());
      RowGroupSearch group = opened.rowGroups().get(index);
      try (MemoryBudget.Reservation memory = cache.reserve(group.workingBytes())) {
        return search.find(opened, group);
      }
    }

    private boolean wasCorrected(RowGroup group, int corrections) {
      if (group.corrections() == corrections) {
        return false;
      }
      corrected = group;
      return true;
    }
  }

  /**
   * Makes a branch that is served from a sorted copy if {@code openWithoutSorting} gives nothing.
   */
  private OffsetNode branchOf(
      FileSplit split,
      int partition,
      ColumnBounds offsets,
      long maxTimestamp,
      Function<FileSplit.PartitionKey, Optional<Subtree>> openWithoutSorting) {
    FileSplit.PartitionKey key = new FileSplit.PartitionKey(split.key(), partition);
    Supplier<CompletableFuture<Subtree>> load =
        () ->
            completedFuture(split.key())
                .thenApplyAsync(
                    named -> named.namingFileOnFailure(() -> openWithoutSorting.apply(key)),
                    loaders)
                .thenCompose(
                    found ->
                        found.isPresent()
                            ? completedFuture(found.get())
                            : sortAndMerge(List.of(split), partition, offsets));
    return subtrees.branch(key, offsets, maxTimestamp, load);
  }

  private CompletableFuture<Subtree> sortAndMerge(
      List<FileSplit> splits, int partition, ColumnBounds offsets) {
    return completedFuture(splits)
        .thenComposeAsync(copies::of, loaders)
        .whenCompleteAsync((sorted, failure) -> forgetStale(), loaders)
        .thenApplyAsync(
            sorted -> {
              MergedRun run = new MergedRun(sorted, partition, offsets, cache.readAheadLimit() / 8);
              return new Subtree(
                  run.tree(),
                  run.heapBytes(),
                  () -> sorted.stream().anyMatch(SortedCopy::isDropped));
            },
            loaders);
  }

  /** A stale subtree keeps a dropped copy's memory alive, which the budget no longer counts. */
  private void forgetStale() {
    if (copies.hasDroppedSinceAsked()) {
      subtrees.forgetStale();
    }
  }
}
