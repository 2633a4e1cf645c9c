package dev.thaw.storage.replay.plan;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.cache.MemoryBudget;
import dev.thaw.storage.table.index.OverlapPartitioner;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.parquet.ParquetFile;
import dev.thaw.storage.table.parquet.RowGroup;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;

/** Builds a partition's tree of spans, and remembers what it learnt by opening files. */
public final class OffsetTreeCache implements AutoCloseable {
  private static final int SPAN_BYTES = 160;

  /** Row groups that overlap more than this are sorted together. */
  private static final int MAX_GROUP_DEPTH = 2;

  /** What is inside a file, a row group or a tile. It holds as long as its copies do. */
  private record Outline(OffsetTree spans, long heapBytes, List<SortedCopy> copies) {
    boolean isStale() {
      return copies.stream().anyMatch(SortedCopy::isDropped);
    }
  }

  /** Names a branch of a tree. */
  sealed interface Key permits FileRowsKey.Share, TileKey {}

  /** Names a tile by all that is in it, and is still quick to look up. */
  private record TileKey(int hash, int partition, ColumnBounds offsets, List<FileRowsKey> files)
      implements Key {
    @Override
    public int hashCode() {
      return hash;
    }
  }

  private final AsyncCache<Key, Outline> outlines;
  private final ChunkCache cache;
  private final SortedCopies copies;
  private final Executor loaders;

  public OffsetTreeCache(long maxBytes, ChunkCache cache, SortedCopies copies, Executor loaders) {
    this.cache = cache;
    this.copies = copies;
    this.loaders = loaders;
    this.outlines =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxBytes)
            .<Key, Outline>weigher(
                (key, outline) -> (int) Math.min(outline.heapBytes + SPAN_BYTES, maxBytes / 2))
            // An outline holds on to a FileIO, whose credentials may run out.
            .expireAfterWrite(Duration.ofMinutes(10))
            .buildAsync();
  }

  /** Reads nothing: a file is opened when a reader first reaches its offsets. */
  public OffsetTree of(TableFiles table, List<PartitionFile> files, int partition) {
    OverlapPartitioner tiling = OverlapPartitioner.of(files);
    return new OffsetTree(
        Stream.concat(
                tiling.apart().stream().map(part -> fileSpan(table, part, partition)),
                tiling.tiles().stream().map(tile -> tileSpan(table, tile, partition)))
            .toList());
  }

  public void dropSpilled(Duration age) {
    copies.dropSpilled(age);
    forgetStale();
  }

  @Override
  public void close() {
    copies.close();
  }

  private OffsetNode tileSpan(TableFiles table, OverlapPartitioner.Tile tile, int partition) {
    List<UnsortedRows> parts =
        tile.files().stream().map(part -> UnsortedRows.of(table, part.file())).toList();
    List<FileRowsKey> keys = parts.stream().map(UnsortedRows::key).toList();
    return branch(
        new TileKey(Objects.hash(partition, tile.offsets(), keys), partition, tile.offsets(), keys),
        tile.offsets(),
        tile.files().stream().mapToLong(PartitionFile::maxTimestamp).max().orElseThrow(),
        () -> merged(parts, partition, tile.offsets()));
  }

  private OffsetNode fileSpan(TableFiles table, PartitionFile part, int partition) {
    UnsortedRows whole = UnsortedRows.of(table, part.file());
    boolean seekable =
        part.sortedRows().isPresent() && part.file().file().format() == FileFormat.PARQUET;
    Supplier<Optional<Outline>> rowGroups = () -> rowGroups(table, part, partition);
    return branch(
        new FileRowsKey.Share(whole.key(), partition),
        part.offsets(),
        part.maxTimestamp(),
        () ->
            asItStandsOrSorted(
                seekable ? rowGroups : Optional::empty, whole, partition, part.offsets()));
  }

  private Optional<Outline> rowGroups(TableFiles table, PartitionFile part, int partition) {
    ParquetFile parquet =
        ParquetFile.open(table.io(), part.file().file(), table.layout(), table.rows().foreignIds());
    Range rows = part.sortedRows().orElseThrow();
    Function<RowGroup, ColumnBounds> offsets =
        group ->
            table
                .rows()
                .offsets(part.file(), partition, group.rows(), group.offsets())
                .within(part.offsets());
    List<RowGroup> groups =
        parquet.rowGroups().stream()
            .filter(group -> !group.within(rows).isEmpty() && !offsets.apply(group).isEmpty())
            .toList();
    // The first and the last may also hold other partitions, whose offsets widen their statistics.
    if (OverlapPartitioner.depth(
            groups.stream().filter(group -> group.isAllWithin(rows)).map(offsets))
        > MAX_GROUP_DEPTH) {
      return Optional.empty();
    }
    // In reverse, so that a file's first row for an offset is served, as from a sorted copy.
    List<OffsetNode> spans =
        IntStream.range(0, groups.size())
            .mapToObj(i -> groups.get(groups.size() - 1 - i))
            .map(group -> rowGroupSpan(table, part, group, offsets.apply(group), partition))
            .toList();
    return Optional.of(
        new Outline(
            new OffsetTree(spans),
            parquet.heapBytes() + (long) SPAN_BYTES * spans.size(),
            List.of()));
  }

  private OffsetNode rowGroupSpan(
      TableFiles table, PartitionFile part, RowGroup group, ColumnBounds offsets, int partition) {
    UnsortedRows unsorted = UnsortedRows.of(table, part.file(), group);
    FileRowsKey.Share key = new FileRowsKey.Share(unsorted.key(), partition);
    boolean tuned = table.inPlace() && part.file().deletes().isEmpty() && group.isDecodable();

    Supplier<Optional<Outline>> sections =
        () -> sections(group, group.within(part.sortedRows().orElseThrow()), key);
    return branch(
        key,
        offsets,
        Math.min(group.maxTimestamp(), part.maxTimestamp()),
        () -> asItStandsOrSorted(tuned ? sections : Optional::empty, unsorted, partition, offsets));
  }

  private Optional<Outline> sections(RowGroup group, Range rows, FileRowsKey.Share key) {
    try (MemoryBudget.Reservation memory = cache.reserve(group.offsetColumnBytes())) {
      return group
          .sections(rows)
          .map(
              sections ->
                  new Outline(
                      new TunedParquetRun(key, group, sections).spans(),
                      (long) SPAN_BYTES * sections.size() + group.heapBytes(),
                      List.of()));
    }
  }

  private CompletableFuture<Outline> asItStandsOrSorted(
      Supplier<Optional<Outline>> asItStands,
      UnsortedRows part,
      int partition,
      ColumnBounds offsets) {
    return completedFuture(asItStands)
        .thenApplyAsync(part.key()::reading, loaders)
        .thenCompose(
            found ->
                found
                    .map(CompletableFuture::completedFuture)
                    .orElseGet(() -> merged(List.of(part), partition, offsets)));
  }

  private CompletableFuture<Outline> merged(
      List<UnsortedRows> parts, int partition, ColumnBounds offsets) {
    return completedFuture(parts)
        .thenComposeAsync(copies::of, loaders)
        .whenCompleteAsync((sorted, failure) -> forgetStale(), loaders)
        .thenApplyAsync(
            sorted -> {
              MergedRun run = new MergedRun(sorted, partition, offsets, cache.readAheadLimit() / 8);
              return new Outline(run.spans(), run.heapBytes(), sorted);
            },
            loaders);
  }

  /**
   * An outline would keep a dropped copy's memory alive, after the budget has stopped counting it.
   */
  private void forgetStale() {
    if (copies.hasDroppedSinceAsked()) {
      outlines
          .asMap()
          .values()
          .removeIf(
              outline ->
                  outline.isDone()
                      && !outline.isCompletedExceptionally()
                      && outline.join().isStale());
    }
  }

  private OffsetNode branch(
      Key key,
      ColumnBounds offsets,
      long maxTimestamp,
      Supplier<CompletableFuture<Outline>> outline) {
    return new OffsetNode.Branch(
        offsets.min(), offsets.max(), maxTimestamp, () -> open(key, outline));
  }

  private CompletableFuture<OffsetTree> open(
      Key key, Supplier<CompletableFuture<Outline>> outline) {
    CompletableFuture<Outline> opened = outlines.get(key, (same, ignored) -> outline.get());
    return opened
        .whenComplete(
            (found, failure) -> {
              // Caffeine drops a failure too, but perhaps only after its reader has tried again.
              if (failure != null) {
                outlines.asMap().remove(key, opened);
              }
            })
        .thenCompose(
            found -> {
              if (!found.isStale()) {
                return completedFuture(found.spans);
              }
              outlines.asMap().remove(key, opened);
              return open(key, outline);
            });
  }
}
