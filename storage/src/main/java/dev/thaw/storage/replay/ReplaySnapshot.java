package dev.thaw.storage.replay;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.TopicContents;
import dev.thaw.storage.replay.plan.OffsetTree;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.Uuid;

/** A table as of one load. Its reads are of the offsets in [from, end) of one partition. */
public final class ReplaySnapshot {
  private final String name;
  private final TopicContents contents;
  private final ReplayResources resources;
  private final Map<Integer, OffsetTree> partitions = new ConcurrentHashMap<>();

  ReplaySnapshot(String name, TopicContents contents, ReplayResources resources) {
    this.name = name;
    this.contents = contents;
    this.resources = resources;
  }

  public TopicContents contents() {
    return contents;
  }

  public UUID uuid() {
    return contents.files().table();
  }

  /** Whether Thaw archived it, so that its coverage vouches for every offset in it. */
  public boolean isThaws() {
    return contents.identity().isPresent();
  }

  /** Whether the table can be that of the topic with this id. Another writer's does not say. */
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

  public Optional<OffsetCoverage> coverage(int partition) {
    return Optional.ofNullable(contents.coverage().get(partition));
  }

  /** The files that may hold rows of the partition. This is too much work for an event loop. */
  public List<IndexedFile> files(int partition) {
    return contents.parts().apply(partition).stream().map(PartitionFile::file).distinct().toList();
  }

  /**
   * Batches of at most {@code maxBytes}, but always a whole first one. The caller releases them.
   */
  public CompletableFuture<ColdBatches> read(int partition, long from, long end, int maxBytes) {
    // Epochs only rise, so the archive end's epoch is also that of any earlier offset that follows
    // it.
    int endEpoch =
        coverage(partition)
            .filter(coverage -> end <= coverage.end())
            .map(OffsetCoverage::epoch)
            .orElse(OffsetCoverage.NO_EPOCH);
    return spans(partition)
        .thenCompose(
            spans -> {
              ReadAhead.Place place = new ReadAhead.Place(uuid(), partition, from);
              ReadAhead.Reader reader = resources.readAhead.before(place, spans, end);
              return BatchReader.read(resources, spans, from, end, endEpoch, maxBytes)
                  .whenComplete(
                      (slice, failure) -> {
                        if (failure == null && slice.next() < end) {
                          resources.readAhead.after(
                              reader, place.at(slice.next()), slice.batches().readableBytes());
                        }
                      });
            })
        .exceptionallyCompose(this::withWayOut);
  }

  /** Starts to load what a read from that offset needs first. A failure is left for the read. */
  public void prepare(int partition, long offset) {
    spans(partition)
        .thenCompose(spans -> PinnedChunks.open(resources.cache, spans, offset, offset + 1))
        .thenAccept(PinnedChunks::close);
  }

  /** The lowest offset whose timestamp is at or after {@code timestamp}. */
  public CompletableFuture<Optional<OffsetAndTimestamp>> offsetForTime(
      int partition, long timestamp, long from, long end) {
    return spans(partition)
        .thenComposeAsync(
            spans -> TimeSearch.firstAtOrAfter(resources, spans, new Range(from, end), timestamp),
            resources.workers)
        .exceptionallyCompose(this::withWayOut);
  }

  /** The lowest offset that has the greatest timestamp. */
  public CompletableFuture<Optional<OffsetAndTimestamp>> maxTimestamp(
      int partition, long from, long end) {
    return spans(partition)
        .thenComposeAsync(
            spans -> TimeSearch.greatest(resources, spans, new Range(from, end)), resources.workers)
        .exceptionallyCompose(this::withWayOut);
  }

  /** Another writer's table has nowhere to record a hole. */
  private <T> CompletableFuture<T> withWayOut(Throwable failure) {
    return CompletableFuture.failedFuture(
        contents
            .identity()
            .map(own -> UnreadableFileException.withWayOut(failure, own.topic()))
            .orElse(failure));
  }

  /** Sorting a partition's files is too much work for the caller's thread, an event loop. */
  private CompletableFuture<OffsetTree> spans(int partition) {
    OffsetTree known = partitions.get(partition);
    if (known != null) {
      return completedFuture(known);
    }
    return completedFuture(partition)
        .thenApplyAsync(
            key ->
                partitions.computeIfAbsent(
                    key, p -> resources.trees.of(contents.files(), contents.parts().apply(p), p)),
            resources.workers);
  }
}
