package dev.thaw.storage.inspect;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.TopicContents;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.table.index.OverlapPartitioner;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.parquet.ParquetFile;
import dev.thaw.storage.table.parquet.RowGroup;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.apache.iceberg.FileFormat;

/**
 * How a replay would read a table's files, and what would make it faster.
 *
 * @param sorted by reason, how many files are read by Iceberg's generic reader and sorted into a
 *     copy
 */
public record ReadPaths(int tuned, Map<Reason, Integer> sorted) {
  /** Manifests do not say whether a file's rows are in order, so a few files are opened. */
  private static final int SAMPLES = 8;

  public enum Reason {
    REBUILT(
        "records are made from columns",
        "add replicas, since only stored bytes take the tuned path"),
    FORMAT("they are ORC or Avro", "rewrite them as Parquet"),
    DELETES("equality deletes apply to them", "compact the table"),
    OVERLAP(
        "too many of them hold the same range of offsets",
        "rewrite the table sorted by partition and offset"),
    UNSORTED(
        "their rows are not in order of partition and offset",
        "rewrite the table sorted by partition and offset"),
    COLUMNS(
        "they lack field ids or a column, or some rows may lack their bytes",
        "rewrite them with an Iceberg engine, unless the writer keeps no bytes");

    public final String cause;
    public final String remedy;

    Reason(String cause, String remedy) {
      this.cause = cause;
      this.remedy = remedy;
    }
  }

  /** Estimates the counts: each file that is opened stands for its neighbours. */
  public static ReadPaths of(TopicContents contents) {
    TableFiles table = contents.files();
    Map<String, Reason> reasons = new HashMap<>();
    Map<String, PartitionFile> candidates = new TreeMap<>();
    IntFunction<List<PartitionFile>> filesOf =
        contents
            .planned()
            .<IntFunction<List<PartitionFile>>>map(planned -> planned.plan().files()::of)
            .orElse(contents.filesOf());
    for (int partition : contents.coverage().keySet()) {
      OverlapPartitioner overlaps = OverlapPartitioner.of(filesOf.apply(partition));
      overlaps.mergeRanges().stream()
          .flatMap(merged -> merged.members().stream())
          .forEach(
              file -> reasons.put(location(file), byManifest(table, file).orElse(Reason.OVERLAP)));
      for (PartitionFile file : overlaps.sideBySide()) {
        candidates.put(location(file), file);
        byManifest(table, file).ifPresent(reason -> reasons.put(location(file), reason));
      }
    }
    candidates.keySet().removeAll(reasons.keySet());
    Map<Reason, Integer> sorted = new EnumMap<>(Reason.class);
    reasons.values().forEach(reason -> sorted.merge(reason, 1, Integer::sum));
    List<PartitionFile> unknown = List.copyOf(candidates.values());
    int tuned = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
      int from = (int) ((long) unknown.size() * sample / SAMPLES);
      int alike = (int) ((long) unknown.size() * (sample + 1) / SAMPLES) - from;
      Optional<Reason> reason = alike == 0 ? Optional.empty() : byOpening(table, unknown.get(from));
      reason.ifPresent(found -> sorted.merge(found, alike, Integer::sum));
      tuned += reason.isEmpty() ? alike : 0;
    }
    return new ReadPaths(tuned, sorted);
  }

  private static Optional<Reason> byManifest(TableFiles table, PartitionFile file) {
    if (!table.keepsStoredOffsets() || table.layout().isAlwaysRebuilt()) {
      return Optional.of(Reason.REBUILT);
    }
    if (file.file().file().format() != FileFormat.PARQUET) {
      return Optional.of(Reason.FORMAT);
    }
    if (file.file().hasEqualityDeletes()) {
      return Optional.of(Reason.DELETES);
    }
    return file.sortedRows().isEmpty() ? Optional.of(Reason.UNSORTED) : Optional.empty();
  }

  private static Optional<Reason> byOpening(TableFiles table, PartitionFile file) {
    Range rows = file.sortedRows().orElseThrow();
    RowGroup first =
        ParquetFile.open(
                table.io(),
                file.file().file(),
                table.layout(),
                table.source().reader().foreignIds())
            .rowGroups()
            .stream()
            .filter(group -> !group.within(rows).isEmpty())
            .findFirst()
            .orElseThrow();
    if (!first.isDecodable()) {
      return Optional.of(Reason.COLUMNS);
    }
    return first.chunks(first.within(rows)).isPresent()
        ? Optional.empty()
        : Optional.of(Reason.UNSORTED);
  }

  private static String location(PartitionFile file) {
    return file.file().file().location();
  }
}
