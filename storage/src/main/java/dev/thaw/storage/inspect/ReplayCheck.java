package dev.thaw.storage.inspect;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.kafka.TopicState;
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
 * Gives the status of another writer's table or of a table topic, and verifies it. Such a table has
 * no archiver, so both go by what replay sees.
 */
public record ReplayCheck(Admin admin, TableBinding source, TableLoader loader) {
  private static final int READ_BYTES = 1 << 20;

  /** Uses the last load of the table, unless that would show a hole. */
  public TopicStatus status() {
    return status(Optional.empty());
  }

  /** The brokers are asked about the topic only if its state is not {@code known}. */
  public TopicStatus status(Optional<TopicState> known) {
    try {
      // This comes before the table is read, or a commit and a trim in between would show a hole.
      Optional<TopicState> topic = known.or(() -> topic().map(TopicState::of));
      long[] starts = topic.map(TopicState::logStarts).orElse(new long[0]);
      ReplaySnapshot snapshot =
          loader.lastLoaded().filter(loaded -> reaches(loaded, starts)).orElseGet(this::refresh);
      topic.ifPresent(live -> snapshot.requireTopic(live.identity()));
      int count = topic.isPresent() ? starts.length : snapshot.contents().coverage().size();
      List<TopicStatus.Partition> partitions = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        Range hot = topic.isPresent() ? topic.get().logs().get(i) : new Range(0, 0);
        partitions.add(TopicStatus.Partition.of(i, snapshot.coverage(i), hot, List.of()));
      }
      long unplaced = snapshot.contents().fidelity().unplaced();
      return new TopicStatus(
          source.topic(),
          source.id(),
          partitions,
          0,
          unplaced,
          snapshot.storedSize(),
          Optional.empty(),
          snapshot.contents().fidelity().badRows());
    } catch (RuntimeException e) {
      return TopicStatus.ofFault(source.topic(), source.id(), ErrorCauses.describe(e));
    }
  }

  /** Whether nobody reads the table, and its last load has all that the topic has. */
  public boolean isIdle(TopicState topic) {
    long[] ends = topic.logs().stream().mapToLong(Range::to).toArray();
    return loader.isResting()
        && loader.lastLoaded().filter(loaded -> reaches(loaded, ends)).isPresent();
  }

  /** Replays everything. Only a table that has the records' bytes can be compared with Kafka. */
  public ArchiveVerifier.Result verify(TopicReader reader) {
    Optional<KafkaTopic> topic = topic();
    long[] starts = topic.map(KafkaTopic::logStarts).orElse(new long[0]);
    ReplaySnapshot snapshot = refresh();
    long[] ends = topic.map(KafkaTopic::lastStableOffsets).orElse(starts);
    List<String> faults = new ArrayList<>();
    long rows = 0;
    long compared = 0;
    for (int partition : new TreeSet<>(snapshot.contents().coverage().keySet())) {
      PartitionFindings findings = new PartitionFindings(partition);
      OffsetCoverage coverage = snapshot.coverage(partition).orElseThrow();
      rows += count(snapshot, partition, coverage);
      if (partition < starts.length) {
        coverage
            .holesGiven(starts[partition])
            .forEach(hole -> findings.add("a hole at offsets " + hole));
        if (snapshot.contents().fidelity().exact()) {
          Range both =
              new Range(
                  Math.max(starts[partition], coverage.start()),
                  Math.min(ends[partition], coverage.end()));
          compared +=
              new KafkaComparison(topic.orElseThrow(), snapshot, findings).run(reader, both);
        }
      } else if (topic.isPresent()) {
        findings.add("the table has rows, but the topic has no such partition");
      }
      faults.addAll(findings.lines());
    }
    long unplaced = snapshot.contents().fidelity().unplaced();
    if (unplaced > 0) {
      faults.add(unplaced + " rows have no partition or offset, and are not served");
    }
    return new ArchiveVerifier.Result(rows, compared, faults);
  }

  private Optional<KafkaTopic> topic() {
    return source.hasStandIn()
        ? Optional.empty()
        : Optional.of(KafkaTopic.describe(admin, source.topic()));
  }

  private ReplaySnapshot refresh() {
    return loader
        .refresh()
        .join()
        .orElseThrow(
            () -> new UnusableTableException("table %s does not exist".formatted(source.id())));
  }

  private static boolean reaches(ReplaySnapshot snapshot, long[] offsets) {
    return IntStream.range(0, offsets.length)
        .allMatch(i -> snapshot.coverage(i).map(OffsetCoverage::end).orElse(0L) >= offsets[i]);
  }

  private static long count(ReplaySnapshot snapshot, int partition, OffsetCoverage coverage) {
    long rows = 0;
    for (long position = coverage.start(); position < coverage.end(); ) {
      ColdBatches read = snapshot.read(partition, position, coverage.end(), READ_BYTES).join();
      rows += read.gap() ? 0 : KafkaRecord.parse(read.batches(), position, coverage.end()).size();
      position = read.nextOffset();
      read.batches().release();
    }
    return rows;
  }
}
