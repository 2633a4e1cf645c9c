package dev.thaw.proxy.route.history;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * Finds a filtered topic's record by time. The source's answer would show the timestamp of a record
 * that does not match, so the search starts there and reads on. It is for one look-up, and never
 * blocks.
 */
final class FilteredTimeSearch {
  /** This is well inside {@code ListOffsetsRoute}'s timeout. */
  private static final Duration MAX_TIME = Duration.ofSeconds(5);

  private static final int READ_BYTES = 256 * 1024;
  private static final long FIRST_LOOK_BACK_MILLIS = 1000;
  private static final int LOOK_BACK_GROWTH = 32;
  private static final OffsetAndTimestamp NONE = ColdOffsetLookup.at(-1);

  private final FilteredReader reader;
  private final int partition;
  private final long deadline = System.nanoTime() + MAX_TIME.toNanos();
  private OffsetAndTimestamp best = NONE;

  FilteredTimeSearch(FilteredReader reader, int partition) {
    // An end that the connection has checked may be too old for this search.
    this.reader = new FilteredReader(reader.context(), reader.topic(), new ConcurrentHashMap<>());
    this.partition = partition;
  }

  /**
   * If the match is too far away, this gives an offset on the way, from which a consumer reads the
   * same.
   */
  CompletableFuture<OffsetAndTimestamp> firstAtOrAfter(long time) {
    return scanFrom(time, true)
        .thenApply(
            stoppedAt ->
                stoppedAt.isPresent()
                    ? new OffsetAndTimestamp(stoppedAt.getAsLong(), time, OffsetCoverage.NO_EPOCH)
                    : best);
  }

  CompletableFuture<OffsetAndTimestamp> newest() {
    return reader
        .sourceOffset(partition, ListOffsetsRequest.MAX_TIMESTAMP)
        .thenCompose(
            top ->
                top.offset() < 0
                    ? completedFuture(NONE)
                    : newestWithin(top.timestamp(), FIRST_LOOK_BACK_MILLIS));
  }

  private CompletableFuture<OffsetAndTimestamp> newestWithin(long latest, long millis) {
    long since = Math.max(0, latest - millis);
    return scanFrom(since, false)
        .thenCompose(
            stoppedAt -> {
              if (stoppedAt.isPresent()) {
                throw new IllegalStateException("its newest record was not found in time");
              }
              return best.offset() >= 0 || since == 0
                  ? completedFuture(best)
                  : newestWithin(
                      latest,
                      Math.min(millis, Long.MAX_VALUE / LOOK_BACK_GROWTH) * LOOK_BACK_GROWTH);
            });
  }

  /** Completes with the offset at which time ran out, if it did. */
  private CompletableFuture<OptionalLong> scanFrom(long time, boolean stopsAtFirst) {
    return reader
        .sourceOffset(partition, time)
        .thenCompose(
            start ->
                start.offset() < 0
                    ? completedFuture(OptionalLong.empty())
                    : scan(start.offset(), time, stopsAtFirst));
  }

  private CompletableFuture<OptionalLong> scan(long from, long time, boolean stopsAtFirst) {
    if (System.nanoTime() - deadline > 0) {
      return completedFuture(OptionalLong.of(from));
    }
    return reader
        .read(partition, from, ReplyShare.ofThaw(READ_BYTES))
        .thenCompose(
            answer -> {
              if (answer instanceof ColdAnswer.AtEnd) {
                return completedFuture(OptionalLong.empty());
              }
              if (!(answer instanceof ColdAnswer.Records records)) {
                throw new IllegalStateException(
                    "offset %d of its source went away during a search by time".formatted(from));
              }
              try {
                for (KafkaRecord record :
                    KafkaRecord.parse(records.read().batches(), from, Long.MAX_VALUE)) {
                  if (record.timestamp() >= time
                      && (best.offset() < 0
                          || (!stopsAtFirst && record.timestamp() > best.timestamp()))) {
                    best =
                        new OffsetAndTimestamp(
                            record.offset(), record.timestamp(), OffsetCoverage.NO_EPOCH);
                  }
                }
              } finally {
                records.release();
              }
              return (stopsAtFirst && best.offset() >= 0)
                      || records.read().nextOffset() >= records.bounds().lastStable()
                  ? completedFuture(OptionalLong.empty())
                  : scan(records.read().nextOffset(), time, stopsAtFirst);
            });
  }
}
