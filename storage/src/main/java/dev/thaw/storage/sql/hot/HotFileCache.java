package dev.thaw.storage.sql.hot;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.settings.HotLimits;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** What has been rendered of one topic, under one set of field ids. For one thread. */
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
   * By partition, the pieces that have the wanted offsets. They may have others too. Nothing if the
   * log moved meanwhile; what was done is kept for the next call.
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
    for (HotFileRange hotRange :
        overlapping(wanted).values().stream().flatMap(List::stream).toList()) {
      rows += hotRange.rows();
      bytes += hotRange.bytes();
    }
    // A compacted topic has far fewer records than offsets.
    limits.require(
        log.compacts()
            ? rows
            : wanted.values().stream().flatMap(List::stream).mapToLong(Range::size).sum(),
        bytes);

    missing.values().removeIf(List::isEmpty);
    while (!missing.isEmpty()) {
      List<Integer> some = missing.keySet().stream().limit(PARTITIONS_AT_ONCE).toList();
      List<HotFileWriter> writers =
          some.stream()
              .map(partition -> writer(partition, requireNonNull(missing.get(partition)).get(0)))
              .toList();
      try {
        boolean done = consumers.copy(log.topic().name(), writers);
        for (HotFileWriter writer : writers) {
          HotFileRange hotRange = writer.finish().orElse(null);
          if (hotRange != null) {
            rangesOf(writer.partition()).put(hotRange);
            missing.put(
                writer.partition(),
                rangesOf(writer.partition())
                    .missing(requireNonNull(missing.get(writer.partition()))));
            rows += hotRange.rows();
            bytes += hotRange.bytes();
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
    return new HotFileWriter(
        partition, rangesOf(partition).positionAt(range.from()), range.to(), rowWriter.open());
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
          hotRange ->
              !hotRange.offsets().overlaps(held)
                  || hotRange.offsets().to() > held.to()
                  || !scratch.isCopyable(expiry(hotRange))
                  || (hotRange.files().isEmpty()
                      && ranges.stream().noneMatch(hotRange.offsets()::overlaps))
                  || (log.compacts() && hotRange.offsets().from() < held.from()));
      cached.forgetSmall(held, ranges, maxSmall);
      for (HotFileRange hotRange : cached.overlapping(List.of(held))) {
        ends.put(partition, hotRange.end());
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
      recounts.forEach(
          recount ->
              rangesOf(recount.partition()).removeIf(Set.copyOf(recount.outdated())::contains));
    }
  }

  /**
   * Copies the pieces that would go too soon, while the log's bounds are fresh. One with records
   * that Kafka has dropped is rendered again, since copies would keep those records for ever.
   */
  private void renew(HotLog log, Map<Integer, List<Range>> wanted) {
    overlapping(wanted)
        .forEach(
            (partition, used) -> {
              for (HotFileRange hotRange : used) {
                if (scratch.isReusable(expiry(hotRange))) {
                  continue;
                }
                if (hotRange.offsets().from() < log.ranges().get(partition).from()) {
                  rangesOf(partition).removeIf(hotRange::equals);
                } else {
                  rangesOf(partition).put(renewed(hotRange));
                }
              }
            });
  }

  private HotFileRange renewed(HotFileRange hotRange) {
    return new HotFileRange(
        hotRange.offsets(),
        hotRange.epoch(),
        hotRange.files().stream()
            .map(
                file ->
                    DataFiles.builder(
                            PartitionSpec.builderFor(new Schema())
                                .withSpecId(file.specId())
                                .build())
                        .copy(file)
                        .withPath(scratch.copy(file.location(), folder))
                        .build())
            .toList());
  }

  private Instant expiry(HotFileRange hotRange) {
    return hotRange.files().stream()
        .map(file -> scratch.expiry(file.location()))
        .min(Comparator.naturalOrder())
        .orElse(Instant.MAX);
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
