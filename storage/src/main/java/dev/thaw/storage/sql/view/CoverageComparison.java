package dev.thaw.storage.sql.view;

import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.sql.hot.HotConsumerPool;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.offsets.TableOffsets;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * Compares the offsets that a table covers with those in Kafka's log.
 *
 * @param covered by partition, the offsets that merged takes from the table and not from Kafka
 */
record CoverageComparison(ArchiveProgress progress, IntFunction<List<Range>> covered) {
  /** The table property in which merged names its holes. */
  static final String HOLES = "thaw.holes";

  /** Goes by the recorded coverage, so a row that SQL deleted does not come back from Kafka. */
  static CoverageComparison ofArchive(Table table) {
    ArchiveProgress progress =
        ArchiveProgress.read(table, () -> FileIndex.EMPTY.updated(table, ThawLayout.bind(table)));
    return new CoverageComparison(progress, partition -> verified(progress, partition));
  }

  /** Goes by the range of each file, because another writer may commit out of order. */
  static CoverageComparison ofFiles(TableOffsets offsets) {
    return new CoverageComparison(
        new ArchiveProgress(offsets.coverage(), Map.of()), offsets::fileRanges);
  }

  /** Returns the partitions whose log is no longer the one that was archived. Blocks. */
  Set<Integer> diverged(HotLog log, HotConsumerPool consumers) {
    Map<Integer, OffsetAndMetadata> ends = new HashMap<>();
    Set<Integer> ahead = new TreeSet<>();
    for (int partition = 0; partition < log.ranges().size(); partition++) {
      Range hot = log.ranges().get(partition);
      OffsetCoverage coverage = progress.of(partition).orElse(null);
      if (coverage != null && coverage.end() > hot.from()) {
        ends.put(partition, TopicReader.position(coverage.end(), coverage.epoch()));
        if (coverage.end() > hot.to()) {
          ahead.add(partition);
        }
      }
    }
    // Without a leader epoch, a table that is ahead of the log is the only sign of truncation. The
    // table was loaded after the log's ends were read, so read the ends again.
    if (!ahead.isEmpty()) {
      long[] watermarks = log.topic().highWatermarks();
      ahead.removeIf(partition -> progress.end(partition) <= watermarks[partition]);
    }
    ahead.addAll(consumers.truncated(log.topic().name(), ends));
    return ahead;
  }

  /** Lists the offsets that neither the table nor Kafka has. */
  Optional<String> holes(Optional<HotLog> log) {
    List<Range> held = log.map(HotLog::ranges).orElse(List.of());
    Set<Integer> partitions = new TreeSet<>(progress.coverage().keySet());
    IntStream.range(0, held.size()).forEach(partitions::add);
    StringJoiner holes = new StringJoiner(",");
    for (int partition : partitions) {
      Range hot = partition < held.size() ? held.get(partition) : new Range(0, 0);
      OffsetCoverage coverage = progress.of(partition).orElse(OffsetCoverage.startingAt(0));
      Stream.concat(coverage.holesGiven(hot.from()).stream(), coverage.unverified().stream())
          .flatMap(range -> range.without(List.of(hot)).stream())
          .forEach(hole -> holes.add(partition + ":" + hole));
    }
    return Optional.of(holes.toString()).filter(text -> !text.isEmpty());
  }

  private static List<Range> verified(ArchiveProgress progress, int partition) {
    return progress
        .of(partition)
        .map(coverage -> new Range(coverage.start(), coverage.end()).without(coverage.unverified()))
        .orElse(List.of());
  }
}
