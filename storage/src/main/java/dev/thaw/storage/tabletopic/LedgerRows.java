package dev.thaw.storage.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.batch.Row;
import dev.thaw.storage.generic.FileRows;
import dev.thaw.storage.generic.Places;
import dev.thaw.storage.generic.RowSource;
import dev.thaw.storage.index.Bounds;
import dev.thaw.storage.index.FilePart;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.layout.Layout;
import dev.thaw.storage.ledger.Entry;
import dev.thaw.storage.parquet.ForeignIds;
import dev.thaw.storage.rebuild.RecordShape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;

/**
 * A table topic's records, each in the shape and with the time that the ledger has for its offset.
 */
final class LedgerRows implements RowSource {
  private final FileRows files;
  private final Schema current;
  private final String topic;
  private final Entry entry;
  private final List<RecordShape> shapes;
  private final Optional<Dealing> dealing;

  /** By file, for append order: what to add to a row's position. */
  private final Map<String, Long> firstNumbers;

  /** By file, the first and the last of the shapes that its rows have. */
  private final Map<String, Bounds> shapesOfFiles = new HashMap<>();

  /** By file, the number of its first row, if each row has the next. */
  private final Map<String, Long> consecutiveFrom = new HashMap<>();

  /** {@code dealing} is absent where rows keep the partitions that the table gives them. */
  LedgerRows(
      Table table,
      String topic,
      Advancing.Result state,
      List<RecordShape> shapes,
      Optional<Dealing> dealing) {
    this.files = new FileRows(table);
    this.current = table.schema();
    this.topic = topic;
    this.entry = state.entry();
    this.shapes = shapes;
    this.dealing = dealing;
    this.firstNumbers =
        entry.numbered().collect(toMap(Entry.Numbered::location, Entry.Numbered::first));
    state
        .surveyed()
        .parts()
        .forEach((partition, parts) -> parts.forEach(part -> note(partition, part)));
  }

  /** What the ledger says of an offset never changes. */
  @Override
  public Object key(IndexedFile file) {
    return List.of(topic, firstNumber(file));
  }

  @Override
  public Bounds offsets(IndexedFile file, int partition, Range rows, Bounds statistics) {
    if (dealing.isEmpty()) {
      return statistics;
    }
    Long first = consecutiveFrom.get(file.file().location());
    if (first != null) {
      return dealing
          .get()
          .offsets(new Bounds(first + rows.from(), first + rows.to() - 1), partition);
    }
    // A row id's statistics leave out the rows that inherit theirs.
    boolean telling =
        Offsets.parse(entry.terms().offsets()).kind() == Offsets.Kind.COLUMN
            && statistics.min() >= 0
            && statistics.max() < Long.MAX_VALUE;
    return telling ? dealing.get().offsets(statistics, partition) : Bounds.UNKNOWN;
  }

  @Override
  public ForeignIds foreignIds() {
    return files.foreignIds();
  }

  @Override
  public void read(IndexedFile file, long start, long length, Sink sink) {
    Bounds range = requireNonNull(shapesOfFiles.get(file.file().location()));
    for (int shape = (int) range.min(); shape <= range.max(); shape++) {
      read(file, start, length, shape, sink);
    }
  }

  private void read(IndexedFile file, long start, long length, int shape, Sink sink) {
    RecordShape records = shapes.get(shape);
    Places places = records.converter().places();
    Schema readable = EarlierSchemas.widened(records.projection(), current);
    boolean promoted = !readable.sameSchema(records.projection());
    long first = firstNumber(file);
    files.read(
        file,
        start,
        length,
        readable,
        records.converter().storedFields(),
        stored -> {
          int partition = places.partition(stored);
          long number = first + places.offset(stored);
          Entry.Segment segment = partition < 0 ? null : segment(partition, number);
          if (segment == null || segment.shape() != shape) {
            return;
          }
          Row row =
              records
                  .converter()
                  .convert(
                      promoted
                          ? (Record)
                              requireNonNull(
                                  EarlierSchemas.narrowed(records.projection().asStruct(), stored))
                          : stored);
          if (dealing.isEmpty()) {
            sink.accept(partition, row);
            return;
          }
          long timestamp =
              records.layout().timestamp() == Layout.ABSENT ? segment.time() : row.timestamp();
          sink.accept(
              dealing.get().partition(number, row.key()),
              new Row(
                  dealing.get().offset(number),
                  timestamp,
                  row.logAppendTime(),
                  row.leaderEpoch(),
                  row.key(),
                  row.value(),
                  row.headers()));
        });
  }

  private void note(int partition, FilePart part) {
    String location = part.file().file().location();
    Bounds offsets = part.offsets();
    shapesOfFiles.merge(
        location,
        new Bounds(
            segment(partition, offsets.min()).shape(), segment(partition, offsets.max()).shape()),
        (one, other) ->
            new Bounds(
                /* min= */ Math.min(one.min(), other.min()),
                /* max= */ Math.max(one.max(), other.max())));
    // Only a file that was read, or numbered by position, is known to be in order.
    long rows = part.file().file().recordCount();
    boolean inOrder =
        firstNumbers.containsKey(location)
            || (!part.file().whole() && part.sortedRows().equals(Optional.of(new Range(0, rows))));
    if (inOrder && offsets.max() - offsets.min() + 1 == rows) {
      consecutiveFrom.put(location, offsets.min());
    }
  }

  private long firstNumber(IndexedFile file) {
    return firstNumbers.getOrDefault(file.file().location(), 0L);
  }

  private Entry.Segment segment(int partition, long offset) {
    return entry.segments().get(entry.segmentOf(partition, offset));
  }
}
