package dev.thaw.storage.sql.hot;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.settings.HotLimits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * Keeps one topic's records from Kafka as hot files, so that a load writes only the offsets that
 * earlier loads have not. Each call first forgets the files that are about to expire, or that no
 * longer match the log after a truncation or a compaction. Not thread-safe.
 */
public final class HotFileCache {
  /** Each partition being read holds a row group and a fetch in memory. */
  private static final int PARTITIONS_AT_ONCE = 8;

  private static final int MAX_SMALL_IN_PARTITION = 32;
  private static final int MAX_SMALL_RANGES = 2048;

  private final HotRowWriter rowWriter;
  private final HotConsumerPool consumers;
  private final ScratchFolder scratch;
  private final String folder;
  private final HotLimits limits;
  private final Map<Integer, HotFileRanges> partitions = new HashMap<>();

  public HotFileCache(
      HotRowWriter rowWriter,
      HotConsumerPool consumers,
      ScratchFolder scratch,
      String folder,
      HotLimits limits) {
    this.rowWriter = rowWriter;
    this.consumers = consumers;
    this.scratch = scratch;
    this.folder = folder;
    this.limits = limits;
  }

  /**
   * Returns by partition the hot files with the wanted offsets, and perhaps others. Returns nothing
   * if the log moved meanwhile, but keeps what it wrote for the next call.
   */
  public Optional<Map<Integer, List<HotFileRange>>> cover(
      HotLog log, Map<Integer, List<Range>> wanted) {
    rowWriter.prepare();
    forgetOutdated(log, wanted);
    renew(log, wanted);
    Map<Integer, List<Range>> missing = new TreeMap<>();
    wanted.forEach(
        (partition, ranges) -> missing.put(partition, rangesOf(partition).missing(ranges)));
    long rows = 0;
    long bytes = 0;
    for (HotFileRange hot : overlapping(wanted).values().stream().flatMap(List::stream).toList()) {
      rows += hot.rows();
      bytes += hot.bytes();
    }
    // A compacted topic has far fewer records than offsets.
    long offsets = wanted.values().stream().flatMap(List::stream).mapToLong(Range::size).sum();
    limits.require(log.compacts() ? rows : offsets, bytes);

    missing.values().removeIf(List::isEmpty);
    while (!missing.isEmpty()) {
      List<HotFileWriter> writers =
          missing.entrySet().stream()
              .limit(PARTITIONS_AT_ONCE)
              .map(entry -> writer(entry.getKey(), entry.getValue().get(0)))
              .toList();
      try {
        boolean done = consumers.copy(log.topic().name(), writers);
        for (HotFileWriter writer : writers) {
          HotFileRange hot = writer.finish().orElse(null);
          if (hot != null) {
            HotFileRanges cached = rangesOf(writer.partition());
            cached.put(hot);
            missing.computeIfPresent(writer.partition(), (key, left) -> cached.missing(left));
            rows += hot.rows();
            bytes += hot.bytes();
          }
        }
        if (!done) {
          return Optional.empty();
        }
      } finally {
        writers.forEach(HotFileWriter::close);
      }
      limits.require(log.compacts() ? rows : 0, bytes);
      missing.values().removeIf(List::isEmpty);
    }
    return Optional.of(overlapping(wanted));
  }

  private HotFileWriter writer(int partition, Range range) {
    OffsetAndMetadata start = rangesOf(partition).positionAt(range.from());
    return new HotFileWriter(partition, start, range.to(), rowWriter.open());
  }

  private void forgetOutdated(HotLog log, Map<Integer, List<Range>> wanted) {
    int maxSmall =
        Math.max(2, Math.min(MAX_SMALL_IN_PARTITION, MAX_SMALL_RANGES / log.ranges().size()));
    Map<Integer, OffsetAndMetadata> ends = new HashMap<>();
    for (int partition = 0; partition < log.ranges().size(); partition++) {
      Range held = log.ranges().get(partition);
      List<Range> ranges = wanted.getOrDefault(partition, List.of());
      HotFileRanges cached = rangesOf(partition);
      cached.removeIf(
          hot ->
              !hot.offsets().overlaps(held)
                  || hot.offsets().to() > held.to()
                  || !scratch.isCopyable(scratch.firstExpiry(hot.files()))
                  || (hot.files().isEmpty() && ranges.stream().noneMatch(hot.offsets()::overlaps))
                  || (log.compacts() && hot.offsets().from() < held.from()));
      cached.forgetSmall(held, ranges, maxSmall);
      for (HotFileRange hot : cached.overlapping(List.of(held))) {
        ends.put(partition, hot.end());
      }
    }
    consumers.truncated(log.topic().name(), ends).forEach(partitions::remove);
    if (log.compacts()) {
      forgetCompacted(log, wanted);
    }
  }

  private void forgetCompacted(HotLog log, Map<Integer, List<Range>> wanted) {
    List<CompactionRecount> recounts =
        overlapping(wanted).entrySet().stream()
            .filter(entry -> !entry.getValue().isEmpty())
            .map(entry -> new CompactionRecount(entry.getKey(), entry.getValue()))
            .toList();
    if (!recounts.isEmpty()) {
      consumers.copy(log.topic().name(), recounts);
      for (CompactionRecount recount : recounts) {
        rangesOf(recount.partition()).removeIf(Set.copyOf(recount.outdated())::contains);
      }
    }
  }

  /**
   * Copies the files that would expire too soon, while the log's bounds are fresh. A file with
   * records that Kafka has dropped is written anew, because copies would keep them for ever.
   */
  private void renew(HotLog log, Map<Integer, List<Range>> wanted) {
    for (Map.Entry<Integer, List<HotFileRange>> used : overlapping(wanted).entrySet()) {
      HotFileRanges cached = rangesOf(used.getKey());
      for (HotFileRange hot : used.getValue()) {
        if (scratch.isReusable(scratch.firstExpiry(hot.files()))) {
          continue;
        }
        if (hot.offsets().from() < log.ranges().get(used.getKey()).from()) {
          cached.removeIf(hot::equals);
        } else {
          List<DataFile> copies = hot.files().stream().map(this::copy).toList();
          cached.put(new HotFileRange(hot.offsets(), hot.epoch(), copies));
        }
      }
    }
  }

  private DataFile copy(DataFile file) {
    PartitionSpec spec = PartitionSpec.builderFor(new Schema()).withSpecId(file.specId()).build();
    return DataFiles.builder(spec)
        .copy(file)
        .withPath(scratch.copy(file.location(), folder))
        .build();
  }

  private Map<Integer, List<HotFileRange>> overlapping(Map<Integer, List<Range>> wanted) {
    Map<Integer, List<HotFileRange>> found = new TreeMap<>();
    wanted.forEach(
        (partition, ranges) -> found.put(partition, rangesOf(partition).overlapping(ranges)));
    return found;
  }

  private HotFileRanges rangesOf(int partition) {
    return partitions.computeIfAbsent(partition, key -> new HotFileRanges());
  }
}
