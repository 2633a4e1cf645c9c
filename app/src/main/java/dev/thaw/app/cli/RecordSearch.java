package dev.thaw.app.cli;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toMap;

import dev.thaw.proxy.route.history.ColdAnswer;
import dev.thaw.proxy.route.history.FilteredReader;
import dev.thaw.proxy.route.history.ReplyShare;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.Range;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * Gives a command the records that pass a filter: partition by partition, in the order of their
 * offsets, up to where each partition ended when the search began. It blocks.
 */
final class RecordSearch {
  private static final int READ_BYTES = 4 << 20;

  /**
   * Most reads of a sparse search are a partition's first, so those of the next few begin early.
   */
  private static final int PARTITIONS_AHEAD = 3;

  private static final Duration MAX_WAIT = Duration.ofMinutes(1);

  /** Takes one read's records, which are valid only during the call. It returns false to stop. */
  interface Sink {
    boolean take(int partition, List<KafkaRecord> records, long offsetsSearched, long offsetsInAll);
  }

  private final FilteredReader reader;
  private final Map<Integer, Range> ranges = new TreeMap<>();
  private final Map<Integer, CompletableFuture<ColdAnswer>> begun = new HashMap<>();

  /** No record before {@code since} is wanted. */
  RecordSearch(FilteredReader reader, List<Integer> partitions, Optional<Instant> since) {
    this.reader = reader;
    long start =
        since
            .map(time -> Math.max(0, time.toEpochMilli()))
            .orElse(ListOffsetsRequest.EARLIEST_TIMESTAMP);
    partitions.stream()
        .collect(
            toMap(
                partition -> partition,
                partition ->
                    reader
                        .sourceOffset(partition, ListOffsetsRequest.LATEST_TIMESTAMP)
                        .thenCombine(
                            reader.sourceOffset(partition, start),
                            (end, first) ->
                                new Range(
                                    first.offset() < 0 ? end.offset() : first.offset(),
                                    end.offset()))))
        .forEach((partition, range) -> ranges.put(partition, waitFor(range)));
    ranges.values().removeIf(Range::isEmpty);
  }

  void run(Sink sink) {
    List<Integer> partitions = List.copyOf(ranges.keySet());
    long total = ranges.values().stream().mapToLong(Range::size).sum();
    long done = 0;
    for (int i = 0; i < partitions.size(); i++) {
      partitions.stream()
          .skip(i)
          .limit(1 + PARTITIONS_AHEAD)
          .forEach(next -> begun.computeIfAbsent(next, key -> read(key, range(key).from())));
      int partition = partitions.get(i);
      Range range = range(partition);
      for (long offset = range.from(); offset < range.to(); ) {
        ColdAnswer answer = waitFor(requireNonNull(begun.remove(partition)));
        if (!(answer instanceof ColdAnswer.Records records)) {
          throw new IllegalStateException(
              "offset %d of partition %d went away while it was being read"
                  .formatted(offset, partition));
        }
        long next = Math.min(range.to(), records.read().nextOffset());
        if (next < range.to()) {
          begun.put(partition, read(partition, next));
        }
        done += next - offset;
        try {
          if (!sink.take(
              partition, KafkaRecord.parse(records.read().batches(), offset, next), done, total)) {
            return;
          }
        } finally {
          records.release();
        }
        offset = next;
      }
    }
  }

  static <T> T waitFor(CompletableFuture<T> answer) {
    return answer
        .copy()
        .orTimeout(MAX_WAIT.toSeconds(), SECONDS)
        .exceptionallyCompose(
            failure ->
                failedFuture(
                    failure instanceof TimeoutException
                        ? new IllegalStateException(
                            "Kafka, the catalog or storage has not answered for a minute")
                        : failure))
        .join();
  }

  private Range range(int partition) {
    return requireNonNull(ranges.get(partition));
  }

  private CompletableFuture<ColdAnswer> read(int partition, long offset) {
    return reader.read(partition, offset, ReplyShare.ofThaw(READ_BYTES));
  }
}
