package dev.thaw.storage.sql.view;

import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.sql.hot.HotConsumerPool;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** What a table leaves for Kafka to add, what neither has, and where they disagree. */
record CoverageComparison(ArchiveProgress progress) {
  /** A table property of merged. */
  static final String HOLES = "thaw.holes";

  /**
   * Those that the table vouches for: a row that SQL deleted there does not come back from Kafka.
   */
  List<Range> offsets(int partition) {
    return progress
        .of(partition)
        .map(coverage -> new Range(coverage.start(), coverage.end()).without(coverage.unverified()))
        .orElse(List.of());
  }

  /** The partitions whose log is no longer the one that was archived. Blocks. */
  Set<Integer> diverged(HotLog log, HotConsumerPool consumers) {
    Map<Integer, OffsetAndMetadata> ends = new HashMap<>();
    Set<Integer> ahead = new TreeSet<>();
    progress
        .partitions()
        .forEach(
            (partition, coverage) -> {
              if (partition < log.ranges().size()
                  && coverage.end() > log.ranges().get(partition).from()) {
                ends.put(partition, TopicReader.position(coverage.end(), coverage.epoch()));
                if (coverage.end() > log.ranges().get(partition).to()) {
                  ahead.add(partition);
                }
              }
            });
    // Without an epoch this is the only sign. The table is newer than the log's ends, so ask again.
    if (!ahead.isEmpty()) {
      long[] watermarks = log.topic().highWatermarks();
      ahead.removeIf(partition -> progress.end(partition) <= watermarks[partition]);
    }
    ahead.addAll(consumers.truncated(log.topic().name(), ends));
    return ahead;
  }

  Optional<String> holes(Optional<HotLog> log) {
    List<Range> held = log.map(HotLog::ranges).orElse(List.of());
    StringJoiner holes = new StringJoiner(",");
    IntStream.concat(
            IntStream.range(0, held.size()),
            progress.partitions().keySet().stream().mapToInt(Integer::intValue))
        .distinct()
        .sorted()
        .forEach(
            partition -> {
              Range hot = partition < held.size() ? held.get(partition) : new Range(0, 0);
              OffsetCoverage coverage = progress.of(partition).orElse(OffsetCoverage.startingAt(0));
              Stream.concat(
                      coverage.holesGiven(hot.from()).stream(), coverage.unverified().stream())
                  .flatMap(range -> range.without(List.of(hot)).stream())
                  .forEach(hole -> holes.add(partition + ":" + hole));
            });
    return Optional.of(holes.toString()).filter(text -> !text.isEmpty());
  }
}
