package dev.thaw.storage.inspect;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TableLoader;
import dev.thaw.storage.replay.settings.TableBinding;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;

/**
 * The status and the verification of a table as a replay sees it, which is all there is to see of
 * another writer's table or a table topic.
 */
public record ReplayCheck(Admin admin, TableBinding source, TableLoader loader) {
  private static final int READ_BYTES = 1 << 20;

  /** It goes by the last load of the table, unless that would show a hole. */
  public TopicStatus status() {
    try {
      Optional<SourceTopic> topic = topic();
      // Before the table is read, or a commit and a trim in between would look like a hole.
      long[] starts = topic.map(SourceTopic::logStarts).orElse(new long[0]);
      ReplaySnapshot view =
          loader.current().filter(loaded -> reaches(loaded, starts)).orElseGet(this::view);
      topic.ifPresent(live -> view.requireTopic(live.identity()));
      long[] ends = topic.map(SourceTopic::highWatermarks).orElse(starts);
      List<TopicStatus.Partition> partitions =
          IntStream.range(0, topic.isPresent() ? starts.length : view.contents().coverage().size())
              .mapToObj(
                  partition ->
                      status(
                          partition,
                          view.coverage(partition),
                          topic.isPresent()
                              ? new Range(starts[partition], ends[partition])
                              : new Range(0, 0)))
              .toList();
      return new TopicStatus(
          source.topic(),
          source.id(),
          partitions,
          0,
          view.contents().profile().unplaced(),
          Optional.empty());
    } catch (RuntimeException e) {
      return TopicStatus.ofFault(source.topic(), source.id(), ErrorCauses.describe(e));
    }
  }

  /** Replays everything. Only a table that has the records' bytes can be compared with Kafka. */
  public ArchiveVerifier.Result verify(TopicReader reader) {
    Optional<SourceTopic> topic = topic();
    long[] starts = topic.map(SourceTopic::logStarts).orElse(new long[0]);
    ReplaySnapshot view = view();
    long[] ends = topic.map(SourceTopic::lastStableOffsets).orElse(starts);
    List<String> faults = new ArrayList<>();
    long rows = 0;
    long compared = 0;
    for (int partition : new TreeSet<>(view.contents().coverage().keySet())) {
      PartitionFindings findings = new PartitionFindings(partition);
      OffsetCoverage coverage = view.coverage(partition).orElseThrow();
      rows += count(view, partition, coverage);
      if (partition < starts.length) {
        coverage
            .holesGiven(starts[partition])
            .forEach(hole -> findings.add("a hole at offsets " + hole));
        if (view.contents().profile().exact()) {
          Range both =
              new Range(
                  Math.max(starts[partition], coverage.start()),
                  Math.min(ends[partition], coverage.end()));
          compared +=
              KafkaComparison.compare(reader, topic.orElseThrow(), view, partition, both, findings);
        }
      } else if (topic.isPresent()) {
        findings.add("the table has rows, but the topic has no such partition");
      }
      faults.addAll(findings.lines());
    }
    long unplaced = view.contents().profile().unplaced();
    if (unplaced > 0) {
      faults.add(unplaced + " rows have no partition or offset, and are not served");
    }
    return new ArchiveVerifier.Result(rows, compared, faults);
  }

  private Optional<SourceTopic> topic() {
    return source.tableTopic().isPresent()
        ? Optional.empty()
        : Optional.of(SourceTopic.describe(admin, source.topic()));
  }

  private ReplaySnapshot view() {
    return loader
        .refresh()
        .join()
        .orElseThrow(
            () -> new UnusableTableException("table %s does not exist".formatted(source.id())));
  }

  private static TopicStatus.Partition status(
      int partition, Optional<OffsetCoverage> coverage, Range hot) {
    return new TopicStatus.Partition(
        partition,
        coverage.map(found -> new Range(found.start(), found.end())),
        hot,
        new Range(Math.max(hot.from(), coverage.map(OffsetCoverage::end).orElse(0L)), hot.to())
            .size(),
        coverage.map(found -> found.holesGiven(hot.from())).orElse(List.of()),
        List.of());
  }

  private static boolean reaches(ReplaySnapshot view, long[] logStarts) {
    return IntStream.range(0, logStarts.length)
        .allMatch(
            partition ->
                view.coverage(partition).map(OffsetCoverage::end).orElse(0L)
                    >= logStarts[partition]);
  }

  private static long count(ReplaySnapshot view, int partition, OffsetCoverage coverage) {
    long rows = 0;
    for (long position = coverage.start(); position < coverage.end(); ) {
      ColdBatches slice = view.read(partition, position, coverage.end(), READ_BYTES).join();
      rows += slice.gap() ? 0 : KafkaRecord.parse(slice.batches(), position, coverage.end()).size();
      position = slice.next();
      slice.batches().release();
    }
    return rows;
  }
}
