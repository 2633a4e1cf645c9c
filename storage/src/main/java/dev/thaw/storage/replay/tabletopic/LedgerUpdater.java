package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.storage.table.offsets.TableOffsets;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a ledger's entry up to a snapshot of its table, and finds the files that it then serves.
 * For one thread.
 */
final class LedgerUpdater {
  private static final Logger LOG = LoggerFactory.getLogger(LedgerUpdater.class);

  /** {@code surveyed} has numbers for offsets, and one partition, where Thaw deals the rows. */
  record Result(LedgerEntry entry, TableOffsets surveyed) {}

  private final OffsetScanner surveyor;
  private FileIndex index = FileIndex.EMPTY;

  /** The originals of compactions, which the served snapshot no longer has. */
  private Map<LedgerEntry.Numbered, IndexedFile> held = Map.of();

  LedgerUpdater(Executor surveyors) {
    this.surveyor = new OffsetScanner(surveyors);
  }

  Result to(
      Table table,
      Schema schema,
      Snapshot target,
      LedgerEntry entry,
      RecordShapeHistory.Made shape) {
    TableLayout layout = shape.records().layout();
    Function<Snapshot, List<IndexedFile>> filesOf =
        snapshot -> {
          index = index.updated(table, snapshot, layout);
          return index.all();
        };
    LedgerSegments segments = new LedgerSegments(entry, shape.stored());
    OffsetSource.Kind kind = OffsetSource.parse(entry.terms().offsets()).kind();
    if (kind == OffsetSource.Kind.APPEND_ORDER) {
      LedgerEntry next = AppendOrder.advance(table, filesOf, entry, target, segments);
      return new Result(next, new TableOffsets(Map.of(0, numbered(table, next, filesOf)), 0, 0));
    }
    TableOffsets surveyed =
        surveyor.survey(
            table, EarlierSchemas.widened(schema, table.schema()), layout, filesOf.apply(target));
    List<Long> ends =
        kind == OffsetSource.Kind.KAFKA_COLUMNS
            ? originalEnds(table, target, entry, surveyed, segments)
            : List.of(numberedEnd(entry, surveyed, new NewCommits(table, entry, target), segments));
    return new Result(
        new LedgerEntry(
            entry.terms(),
            target.snapshotId(),
            target.timestampMillis(),
            ends,
            segments.shapes(),
            segments.segments(),
            List.of(),
            List.of()),
        surveyed);
  }

  /** Thaw's own table also knows of empty partitions, and of offsets after the last row. */
  private List<Long> originalEnds(
      Table table,
      Snapshot target,
      LedgerEntry entry,
      TableOffsets surveyed,
      LedgerSegments segments) {
    Map<Integer, Long> ends = new HashMap<>();
    if (TopicIdentity.isRecordedIn(table) && target.equals(table.currentSnapshot())) {
      ArchiveProgress.read(table, () -> index)
          .partitions()
          .forEach((partition, coverage) -> ends.put(partition, coverage.end()));
    }
    surveyed
        .parts()
        .keySet()
        .forEach(
            partition ->
                ends.merge(partition, surveyed.range(partition).orElseThrow().to(), Math::max));
    int partitions =
        Math.max(
            entry.ends().size(),
            ends.keySet().stream().mapToInt(partition -> partition + 1).max().orElse(0));
    segments.begin(entry.ends(), LedgerEntry.NONE);
    return IntStream.range(0, partitions)
        .mapToObj(partition -> Math.max(entry.end(partition), ends.getOrDefault(partition, 0L)))
        .toList();
  }

  private static long numberedEnd(
      LedgerEntry entry, TableOffsets surveyed, NewCommits commits, LedgerSegments segments) {
    long end = entry.end(0);
    for (PartitionFile part :
        surveyed.of(0).stream()
            .sorted(Comparator.comparingLong(part -> part.offsets().min()))
            .toList()) {
      if (part.offsets().min() < entry.end(0) && commits.wasAppended(part.file())) {
        LOG.warn(
            "{} was appended with {} from {}, but {} had been reached. Consumers that have passed"
                + " these rows miss them. Use `offsets: append-order` if the column does not always"
                + " rise",
            part.file().file().location(),
            entry.terms().offsets(),
            part.offsets().min(),
            entry.end(0) - 1);
      }
      if (part.offsets().max() >= end) {
        segments.begin(List.of(end), commits.timeOf(part.file()));
        end = part.offsets().max() + 1;
      }
    }
    return end;
  }

  private List<PartitionFile> numbered(
      Table table, LedgerEntry entry, Function<Snapshot, List<IndexedFile>> filesOf) {
    Map<LedgerEntry.Numbered, IndexedFile> files = new HashMap<>(held);
    files.keySet().retainAll(entry.numbered().collect(toSet()));
    // The served snapshot comes last, so that the index is left at it.
    Map<Long, List<LedgerEntry.Numbered>> byHolder =
        entry
            .numbered()
            .filter(file -> !files.containsKey(file))
            .collect(
                groupingBy(
                    LedgerEntry.Numbered::heldBy,
                    () -> new TreeMap<>(Comparator.<Long>reverseOrder()),
                    Collectors.toList()));
    byHolder.forEach(
        (holder, wanted) -> {
          Map<String, IndexedFile> there = new HashMap<>();
          filesOf
              .apply(table.snapshot(holder == LedgerEntry.NONE ? entry.snapshot() : holder))
              .forEach(file -> there.put(file.file().location(), file));
          wanted.forEach(file -> files.put(file, requireNonNull(there.get(file.location()))));
        });
    held =
        files.entrySet().stream()
            .filter(file -> file.getKey().heldBy() != LedgerEntry.NONE)
            .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    return files.entrySet().stream()
        .map(
            file ->
                new PartitionFile(
                    file.getValue(),
                    new ColumnBounds(
                        file.getKey().first(), file.getKey().first() + file.getKey().rows() - 1),
                    file.getValue().timestamps().max(),
                    Optional.of(new Range(0, file.getKey().rows()))))
        .toList();
  }
}
