package dev.thaw.storage.replay;

import static dev.thaw.storage.replay.OffsetAndTimestamp.LOWEST_OFFSET_FIRST;
import static dev.thaw.storage.replay.OffsetAndTimestamp.NEWEST_FIRST;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.StalePlanException;
import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.filter.FileSearch;
import dev.thaw.storage.replay.load.TopicContents;
import dev.thaw.storage.replay.plan.OffsetTree;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.replay.settings.ReadOptions;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.index.StoredSize;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * One topic's history as one load of its table found it. A cold fetch starts at {@link #read},
 * which takes the partition's {@link OffsetTree} and hands it to a {@link BatchReader}.
 *
 * <p>It is thread-safe, and its reads never block, so an event loop may call them. It shows no
 * later commit. Each read is of the offsets in [from, end) of one partition.
 */
public final class ReplaySnapshot {
  /** Each new plan at least triples the estimate that was too low, so few are ever needed. */
  private static final int MAX_REPLANS = 32;

  private final String name;
  private final TopicContents contents;
  private final ReplayResources resources;
  private final Map<Integer, OffsetTree> trees = new ConcurrentHashMap<>();
  private final @Nullable TopicFilter filter;

  /** The filtered versions of this snapshot, by the topic that each is served as. */
  private final Map<String, ReplaySnapshot> filtered = new ConcurrentHashMap<>();

  ReplaySnapshot(String name, TopicContents contents, ReplayResources resources) {
    this(name, contents, resources, null);
  }

  private ReplaySnapshot(
      String name,
      TopicContents contents,
      ReplayResources resources,
      @Nullable TopicFilter filter) {
    this.name = name;
    this.contents = contents;
    this.resources = resources;
    this.filter = filter;
  }

  /**
   * Returns the same history with only the filter's records. A read of it may stop anywhere in a
   * gap, and adds no batch for that: its {@code nextOffset} says how far it has searched.
   */
  public ReplaySnapshot filteredBy(TopicFilter wanted) {
    return filtered.compute(
        wanted.settings().topic(),
        (topic, known) ->
            known != null && wanted.equals(known.filter)
                ? known
                : new ReplaySnapshot(name, contents, resources, wanted));
  }

  public TopicContents contents() {
    return contents;
  }

  public UUID tableUuid() {
    return contents.files().table();
  }

  /** Whether this is an archive, whose coverage accounts for every offset in its range. */
  public boolean isArchive() {
    return contents.identity().isPresent();
  }

  /** Whether the table can hold the topic with this id. Another writer's table always can. */
  public boolean mayBeOf(Uuid topicId) {
    return contents.identity().map(own -> own.fits(topicId)).orElse(true);
  }

  public boolean mayBeOf(TopicIdentity live) {
    return contents.identity().map(own -> own.fits(live)).orElse(true);
  }

  /** Throws if this table holds the records of another topic. */
  public ReplaySnapshot requireTopic(TopicIdentity live) {
    contents.identity().ifPresent(own -> own.require(live, name));
    return this;
  }

  /** Whether the table asks to be read in place of the broker, where both have an offset. */
  public boolean isPreferred() {
    return contents.preferred();
  }

  /** Whether a record is replayed with every byte that it had in Kafka. */
  public boolean isExact() {
    return contents.fidelity().exact();
  }

  public int partitions() {
    return contents.coverage().size();
  }

  public Optional<OffsetCoverage> coverage(int partition) {
    return Optional.ofNullable(contents.coverage().get(partition));
  }

  /**
   * Throws unless the coverage starts at the first row. A consumer that began lower could be reset.
   */
  public ReplaySnapshot requireProvenStart(int partition) {
    if (contents.unprovenBelow(partition) > 0) {
      throw unknownStart();
    }
    return this;
  }

  private IllegalStateException unknownStart() {
    String cause =
        contents
            .planned()
            .flatMap(planned -> planned.plan().edges().failure())
            .map(ErrorCauses::describe)
            .orElse("");
    return new IllegalStateException(
        "it is not known where the rows of table %s start: %s".formatted(name, cause));
  }

  /** Whether the coverage's end is that of the last row, and no bound from statistics. */
  public boolean hasProvenEnd(int partition) {
    return contents.unprovenFrom(partition) == Long.MAX_VALUE;
  }

  /** Lists some of the partition's files, among them that with its last offset. It blocks. */
  List<IndexedFile> lastFiles(int partition) {
    return contents
        .planned()
        .map(
            planned ->
                planned.plan().lastFiles(other -> other == partition).stream()
                    .filter(file -> file.partitions().contains(partition))
                    .toList())
        .orElseGet(() -> files(partition));
  }

  /** Lists the files that may hold the partition. It blocks. */
  public List<IndexedFile> files(int partition) {
    return contents.filesOf().apply(partition).stream()
        .map(PartitionFile::file)
        .distinct()
        .toList();
  }

  /** Returns an archive's size. */
  public Optional<StoredSize> storedSize() {
    return contents.stored();
  }

  /** Reads uncompressed batches of the usual size. */
  public CompletableFuture<ColdBatches> read(int partition, long from, long end, int maxBytes) {
    return read(partition, from, end, ReadOptions.plain(maxBytes));
  }

  /** The caller releases the result. */
  public CompletableFuture<ColdBatches> read(
      int partition, long from, long end, ReadOptions options) {
    // The archive end's epoch is passed on only if the read ends inside the coverage. Epochs only
    // rise, so a batch with that epoch shares it with all offsets up to the end.
    int endEpoch =
        coverage(partition)
            .filter(coverage -> end <= coverage.end())
            .map(OffsetCoverage::epoch)
            .orElse(OffsetCoverage.NO_EPOCH);
    ReadAhead.Position start =
        new ReadAhead.Position(tableUuid(), partition, from, options.style());
    if (from < contents.unprovenBelow(partition)) {
      return failedFuture(unknownStart());
    }
    boolean mayCrossToEnd =
        end <= contents.unprovenFrom(partition)
            || from >= coverage(partition).map(OffsetCoverage::end).orElse(0L);
    if (filter != null) {
      return readMatches(
          partition, from, mayCrossToEnd ? end : contents.unprovenFrom(partition), options);
    }
    return onTree(
            partition,
            MAX_REPLANS,
            tree -> {
              BatchReader batches = new BatchReader(resources, tree, from, end, options);
              if (options.takesTurns()) {
                return batches.read(endEpoch, mayCrossToEnd);
              }
              return resources
                  .readAhead
                  .before(start, tree, end, options)
                  .thenCompose(
                      reader ->
                          reader
                              .resume(tree, batches)
                              .read(endEpoch, mayCrossToEnd)
                              .whenComplete(
                                  (read, failure) -> {
                                    if (failure == null && read.nextOffset() < end) {
                                      resources.readAhead.after(
                                          reader, start, read.nextOffset(), tree, batches);
                                    }
                                  }));
            })
        .exceptionallyCompose(this::withRepairAdvice);
  }

  private CompletableFuture<ColdBatches> readMatches(
      int partition, long from, long end, ReadOptions options) {
    return from >= end
        ? failedFuture(BatchReader.unknownEnd())
        : onTree(
                partition,
                MAX_REPLANS,
                tree -> new SearchStep(resources, tree, from, end, options).read())
            .exceptionallyCompose(this::withRepairAdvice);
  }

  /** Starts to load what a read from that offset needs first. A failure is left for the read. */
  public void prefetch(int partition, long offset, ReadOptions options) {
    ChunkLoader chunks = new ChunkLoader(resources.cache, options);
    tree(partition)
        .thenCompose(tree -> tree.cover(offset))
        .thenAcceptAsync(
            cover -> chunks.prefetch(cover.readWith(options), offset), resources.workers);
  }

  /** The codec that the archiver last saw the topic's producers use, if it has looked. */
  public Optional<BatchCodec> producerCodec() {
    return contents.producerCodec();
  }

  /** Finds the lowest offset whose timestamp is at or after {@code timestamp}. */
  public CompletableFuture<Optional<OffsetAndTimestamp>> offsetForTime(
      int partition, long timestamp, long from, long end) {
    return search(partition, new Range(from, end), timestamp, LOWEST_OFFSET_FIRST);
  }

  /** Finds the lowest offset that has the greatest timestamp. */
  public CompletableFuture<Optional<OffsetAndTimestamp>> maxTimestamp(
      int partition, long from, long end) {
    return search(partition, new Range(from, end), 0, NEWEST_FIRST);
  }

  private CompletableFuture<Optional<OffsetAndTimestamp>> search(
      int partition, Range range, long minTimestamp, Comparator<OffsetAndTimestamp> order) {
    return onTree(
            partition,
            MAX_REPLANS,
            tree ->
                completedFuture(tree)
                    .thenComposeAsync(
                        new TimeSearch(resources, range, minTimestamp, order)::find,
                        resources.workers))
        .exceptionallyCompose(this::withRepairAdvice);
  }

  /** Runs a read, and runs it again if it has shown that a row group was planned wrongly. */
  private <T> CompletableFuture<T> onTree(
      int partition, int replans, Function<OffsetTree, CompletableFuture<T>> read) {
    return tree(partition)
        .thenCompose(read)
        .exceptionallyCompose(
            failure ->
                replans > 0 && ErrorCauses.isA(StalePlanException.class, failure)
                    ? onTree(partition, replans - 1, read)
                    : CompletableFuture.failedFuture(failure));
  }

  /** Adds advice to an archive's failure. Another writer's table has nowhere to record a hole. */
  private <T> CompletableFuture<T> withRepairAdvice(Throwable failure) {
    return CompletableFuture.failedFuture(
        contents
            .identity()
            .map(own -> UnreadableFileException.withRepairAdvice(failure, own.topic()))
            .orElse(failure));
  }

  /** Sorting a partition's files is too much work for the caller's thread, an event loop. */
  private CompletableFuture<OffsetTree> tree(int partition) {
    OffsetTree known = trees.get(partition);
    return known != null
        ? completedFuture(known)
        : completedFuture(partition)
            .thenApplyAsync(key -> trees.computeIfAbsent(key, this::plan), resources.workers);
  }

  private OffsetTree plan(int partition) {
    TableFiles all = contents.files();
    TableFiles files =
        all.searchedBy(
            Optional.ofNullable(filter)
                .map(
                    wanted ->
                        new FileSearch(
                            wanted.boundTo(Optional.of(contents.table())),
                            contents.table(),
                            all.io(),
                            all.source().reader(),
                            resources.searches)));
    return contents
        .planned()
        .map(
            planned ->
                resources.windows.plan(files, planned.source(), planned.plan().windows(partition)))
        .orElseGet(
            () -> resources.trees.plan(files, contents.filesOf().apply(partition), partition));
  }
}
