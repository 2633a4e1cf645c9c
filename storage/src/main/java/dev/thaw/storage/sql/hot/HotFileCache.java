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

  private static final int MAX_CRUMBS_IN_PARTITION = 32;
  private static final int MAX_CRUMBS = 2048;

  private final HotRowWriter renderer;
  private final HotConsumerPool readers;
  private final ScratchFolder scratch;
  private final String folder;
  private final HotLimits limits;
  private final Map<Integer, HotFileRanges> partitions = new HashMap<>();

  public HotFileCache(
      HotRowWriter renderer,
      HotConsumerPool readers,
      ScratchFolder scratch,
      String folder,
      HotLimits limits) {
    this.renderer = renderer;
    this.readers = readers;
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
    renderer.prepare();
    forgetOutdated(log, wanted);
    renew(log, wanted);
    Map<Integer, List<Range>> missing = new TreeMap<>();
    wanted.forEach(
        (partition, ranges) -> missing.put(partition, pieces(partition).missing(ranges)));
    long rows = 0;
    long bytes = 0;
    for (HotFileRange piece : touching(wanted).values().stream().flatMap(List::stream).toList()) {
      rows += piece.rows();
      bytes += piece.bytes();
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
        boolean done = readers.copy(log.topic().name(), writers);
        for (HotFileWriter writer : writers) {
          HotFileRange piece = writer.finish().orElse(null);
          if (piece != null) {
            pieces(writer.partition()).put(piece);
            missing.put(
                writer.partition(),
                pieces(writer.partition())
                    .missing(requireNonNull(missing.get(writer.partition()))));
            rows += piece.rows();
            bytes += piece.bytes();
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
    return Optional.of(touching(wanted));
  }

  private HotFileWriter writer(int partition, Range range) {
    return new HotFileWriter(
        partition, pieces(partition).positionAt(range.from()), range.to(), renderer.open());
  }

  private void forgetOutdated(HotLog log, Map<Integer, List<Range>> wanted) {
    int maxCrumbs =
        Math.max(2, Math.min(MAX_CRUMBS_IN_PARTITION, MAX_CRUMBS / log.ranges().size()));
    Map<Integer, OffsetAndMetadata> ends = new HashMap<>();
    for (int partition = 0; partition < log.ranges().size(); partition++) {
      Range held = log.ranges().get(partition);
      List<Range> ranges = wanted.getOrDefault(partition, List.of());
      HotFileRanges pieces = pieces(partition);
      pieces.removeIf(
          piece ->
              !piece.offsets().overlaps(held)
                  || piece.offsets().to() > held.to()
                  || !scratch.isCopyable(expiry(piece))
                  || (piece.files().isEmpty()
                      && ranges.stream().noneMatch(piece.offsets()::overlaps))
                  || (log.compacts() && piece.offsets().from() < held.from()));
      pieces.forgetCrumbs(held, ranges, maxCrumbs);
      for (HotFileRange piece : pieces.touching(List.of(held))) {
        ends.put(partition, piece.end());
      }
    }
    readers.truncated(log.topic().name(), ends).forEach(partitions::remove);
    if (log.compacts()) {
      forgetCompacted(log, wanted);
    }
  }

  private void forgetCompacted(HotLog log, Map<Integer, List<Range>> wanted) {
    List<CompactionRecount> recounts =
        touching(wanted).entrySet().stream()
            .filter(entry -> !entry.getValue().isEmpty())
            .map(entry -> new CompactionRecount(entry.getKey(), entry.getValue()))
            .toList();
    if (!recounts.isEmpty()) {
      readers.copy(log.topic().name(), recounts);
      recounts.forEach(
          recount ->
              pieces(recount.partition()).removeIf(Set.copyOf(recount.outdated())::contains));
    }
  }

  /**
   * Copies the pieces that would go too soon, while the log's bounds are fresh. One with records
   * that Kafka has dropped is rendered again, since copies would keep those records for ever.
   */
  private void renew(HotLog log, Map<Integer, List<Range>> wanted) {
    touching(wanted)
        .forEach(
            (partition, used) -> {
              for (HotFileRange piece : used) {
                if (scratch.isReusable(expiry(piece))) {
                  continue;
                }
                if (piece.offsets().from() < log.ranges().get(partition).from()) {
                  pieces(partition).removeIf(piece::equals);
                } else {
                  pieces(partition).put(renewed(piece));
                }
              }
            });
  }

  private HotFileRange renewed(HotFileRange piece) {
    return new HotFileRange(
        piece.offsets(),
        piece.epoch(),
        piece.files().stream()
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

  private Instant expiry(HotFileRange piece) {
    return piece.files().stream()
        .map(file -> scratch.expiry(file.location()))
        .min(Comparator.naturalOrder())
        .orElse(Instant.MAX);
  }

  private Map<Integer, List<HotFileRange>> touching(Map<Integer, List<Range>> wanted) {
    Map<Integer, List<HotFileRange>> found = new TreeMap<>();
    wanted.forEach((partition, ranges) -> found.put(partition, pieces(partition).touching(ranges)));
    return found;
  }

  private HotFileRanges pieces(int partition) {
    return partitions.computeIfAbsent(partition, key -> new HotFileRanges());
  }
}
