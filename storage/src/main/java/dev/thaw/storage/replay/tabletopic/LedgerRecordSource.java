package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.RecordShape;
import dev.thaw.storage.replay.plan.RecordSource;
import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.generic.RecordPositionReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.parquet.ForeignIds;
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
final class LedgerRecordSource implements RecordSource {
  /** The ledger never changes what it says of an offset, so a file's first number is enough. */
  private record LedgerKey(String topic, long firstNumber) implements Key {}

  private final GenericReader files;
  private final Schema current;
  private final String topic;
  private final LedgerEntry entry;
  private final List<RecordShape> shapes;
  private final Optional<RowPartitioner> dealing;

  /** By file, for append order: what to add to a row's position. */
  private final Map<String, Long> firstNumbers;

  /** By file, the first and the last of the shapes that its rows have. */
  private final Map<String, ColumnBounds> shapesOfFiles = new HashMap<>();

  /** By file, the number of its first row, if each row has the next. */
  private final Map<String, Long> consecutiveFrom = new HashMap<>();

  /** {@code dealing} is absent where rows keep the partitions that the table gives them. */
  LedgerRecordSource(
      Table table,
      String topic,
      LedgerUpdater.Result state,
      List<RecordShape> shapes,
      Optional<RowPartitioner> dealing) {
    this.files = new GenericReader(table);
    this.current = table.schema();
    this.topic = topic;
    this.entry = state.entry();
    this.shapes = shapes;
    this.dealing = dealing;
    this.firstNumbers =
        entry
            .numbered()
            .collect(toMap(LedgerEntry.Numbered::location, LedgerEntry.Numbered::first));
    state
        .surveyed()
        .parts()
        .forEach((partition, parts) -> parts.forEach(part -> note(partition, part)));
  }

  @Override
  public Key key(IndexedFile file) {
    return new LedgerKey(topic, firstNumber(file));
  }

  @Override
  public ColumnBounds offsets(
      IndexedFile file, int partition, Range rows, ColumnBounds statistics) {
    if (dealing.isEmpty()) {
      return statistics;
    }
    Long first = consecutiveFrom.get(file.file().location());
    if (first != null) {
      return dealing
          .get()
          .offsets(new ColumnBounds(first + rows.from(), first + rows.to() - 1), partition);
    }
    // A row id's statistics leave out the rows that inherit theirs.
    boolean telling =
        OffsetSource.parse(entry.terms().offsets()).kind() == OffsetSource.Kind.COLUMN
            && statistics.min() >= 0
            && statistics.max() < Long.MAX_VALUE;
    return telling ? dealing.get().offsets(statistics, partition) : ColumnBounds.UNKNOWN;
  }

  @Override
  public ForeignIds foreignIds() {
    return files.foreignIds();
  }

  @Override
  public void read(IndexedFile file, long start, long length, Sink sink) {
    ColumnBounds range = requireNonNull(shapesOfFiles.get(file.file().location()));
    for (int shape = (int) range.min(); shape <= range.max(); shape++) {
      read(file, start, length, shape, sink);
    }
  }

  private void read(IndexedFile file, long start, long length, int shape, Sink sink) {
    RecordShape records = shapes.get(shape);
    RecordPositionReader places = records.converter().places();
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
          LedgerEntry.Segment segment = partition < 0 ? null : segment(partition, number);
          if (segment == null || segment.shape() != shape) {
            return;
          }
          KafkaRecord row =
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
              records.layout().timestamp() == TableLayout.ABSENT ? segment.time() : row.timestamp();
          sink.accept(
              dealing.get().partition(number, row.key()),
              new KafkaRecord(
                  dealing.get().offset(number),
                  timestamp,
                  row.logAppendTime(),
                  row.leaderEpoch(),
                  row.key(),
                  row.value(),
                  row.headers()));
        });
  }

  private void note(int partition, PartitionFile part) {
    String location = part.file().file().location();
    ColumnBounds offsets = part.offsets();
    shapesOfFiles.merge(
        location,
        new ColumnBounds(
            segment(partition, offsets.min()).shape(), segment(partition, offsets.max()).shape()),
        (one, other) ->
            new ColumnBounds(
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

  private LedgerEntry.Segment segment(int partition, long offset) {
    return entry.segments().get(entry.segmentOf(partition, offset));
  }
}
