package dev.thaw.storage.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.index.Bounds;
import dev.thaw.storage.index.FileIndex;
import dev.thaw.storage.index.FilePart;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.layout.Layout;
import dev.thaw.storage.layout.TopicIdentity;
import dev.thaw.storage.ledger.AppendOrder;
import dev.thaw.storage.ledger.Commits;
import dev.thaw.storage.ledger.Entry;
import dev.thaw.storage.ledger.Segments;
import dev.thaw.storage.progress.Progress;
import dev.thaw.storage.survey.Surveyed;
import dev.thaw.storage.survey.Surveyor;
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
final class Advancing {
  private static final Logger LOG = LoggerFactory.getLogger(Advancing.class);

  /** {@code surveyed} has numbers for offsets, and one partition, where Thaw deals the rows. */
  record Result(Entry entry, Surveyed surveyed) {}

  private final Surveyor surveyor;
  private FileIndex index = FileIndex.EMPTY;

  /** The originals of compactions, which the served snapshot no longer has. */
  private Map<Entry.Numbered, IndexedFile> held = Map.of();

  Advancing(Executor surveyors) {
    this.surveyor = new Surveyor(surveyors);
  }

  Result to(Table table, Schema schema, Snapshot target, Entry entry, Shapes.Made shape) {
    Layout layout = shape.records().layout();
    Function<Snapshot, List<IndexedFile>> filesOf =
        snapshot -> {
          index = index.updated(table, snapshot, layout);
          return index.all();
        };
    Segments segments = new Segments(entry, shape.stored());
    Offsets.Kind kind = Offsets.parse(entry.terms().offsets()).kind();
    if (kind == Offsets.Kind.APPEND_ORDER) {
      Entry next = AppendOrder.advance(table, filesOf, entry, target, segments);
      return new Result(next, new Surveyed(Map.of(0, numbered(table, next, filesOf)), 0, 0));
    }
    Surveyed surveyed =
        surveyor.survey(
            table, EarlierSchemas.widened(schema, table.schema()), layout, filesOf.apply(target));
    List<Long> ends =
        kind == Offsets.Kind.KAFKA_COLUMNS
            ? originalEnds(table, target, entry, surveyed, segments)
            : List.of(numberedEnd(entry, surveyed, new Commits(table, entry, target), segments));
    return new Result(
        new Entry(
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
      Table table, Snapshot target, Entry entry, Surveyed surveyed, Segments segments) {
    Map<Integer, Long> ends = new HashMap<>();
    if (TopicIdentity.isRecordedIn(table) && target.equals(table.currentSnapshot())) {
      Progress.read(table, () -> index)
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
    segments.begin(entry.ends(), Entry.NONE);
    return IntStream.range(0, partitions)
        .mapToObj(partition -> Math.max(entry.end(partition), ends.getOrDefault(partition, 0L)))
        .toList();
  }

  private static long numberedEnd(
      Entry entry, Surveyed surveyed, Commits commits, Segments segments) {
    long end = entry.end(0);
    for (FilePart part :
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

  private List<FilePart> numbered(
      Table table, Entry entry, Function<Snapshot, List<IndexedFile>> filesOf) {
    Map<Entry.Numbered, IndexedFile> files = new HashMap<>(held);
    files.keySet().retainAll(entry.numbered().collect(toSet()));
    // The served snapshot comes last, so that the index is left at it.
    Map<Long, List<Entry.Numbered>> byHolder =
        entry
            .numbered()
            .filter(file -> !files.containsKey(file))
            .collect(
                groupingBy(
                    Entry.Numbered::heldBy,
                    () -> new TreeMap<>(Comparator.<Long>reverseOrder()),
                    Collectors.toList()));
    byHolder.forEach(
        (holder, wanted) -> {
          Map<String, IndexedFile> there = new HashMap<>();
          filesOf
              .apply(table.snapshot(holder == Entry.NONE ? entry.snapshot() : holder))
              .forEach(file -> there.put(file.file().location(), file));
          wanted.forEach(file -> files.put(file, requireNonNull(there.get(file.location()))));
        });
    held =
        files.entrySet().stream()
            .filter(file -> file.getKey().heldBy() != Entry.NONE)
            .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    return files.entrySet().stream()
        .map(
            file ->
                new FilePart(
                    file.getValue(),
                    new Bounds(
                        file.getKey().first(), file.getKey().first() + file.getKey().rows() - 1),
                    file.getValue().timestamps().max(),
                    Optional.of(new Range(0, file.getKey().rows()))))
        .toList();
  }
}
