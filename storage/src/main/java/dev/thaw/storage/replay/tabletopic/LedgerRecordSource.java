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
import dev.thaw.storage.table.generic.RestoredRowReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;

/** Reads a table topic's records, each with the shape and the time that the ledger gives it. */
final class LedgerRecordSource implements RecordSource {
  /** The ledger never changes what it says of an offset, so a file's first number is enough. */
  private record LedgerKey(String topic, long firstNumber) implements Key {}

  private final GenericReader reader;
  private final Schema current;
  private final String topic;
  private final LedgerEntry entry;
  private final List<RecordShape> shapes;
  private final Optional<RowPartitioner> partitioner;

  /** By file, for append order: what to add to a row's position. */
  private final Map<String, Long> firstNumbers;

  /** By file, the indexes of the shapes that its rows have. */
  private final Map<String, Range> shapesOfFiles = new HashMap<>();

  /** By file, the number of its first row, if its rows are numbered consecutively. */
  private final Map<String, Long> consecutiveFrom = new HashMap<>();

  /** {@code partitioner} is absent if rows keep the partitions that the table gives them. */
  LedgerRecordSource(
      Table table,
      String topic,
      LedgerUpdater.Result state,
      List<RecordShape> shapes,
      Optional<RowPartitioner> partitioner) {
    this.reader = new GenericReader(table);
    this.current = table.schema();
    this.topic = topic;
    this.entry = state.entry();
    this.shapes = shapes;
    this.partitioner = partitioner;
    this.firstNumbers =
        entry
            .numbered()
            .collect(toMap(LedgerEntry.Numbered::location, LedgerEntry.Numbered::first));
    state
        .offsets()
        .byPartition()
        .forEach((partition, all) -> all.forEach(file -> note(partition, file)));
  }

  @Override
  public Key key(IndexedFile file) {
    return new LedgerKey(topic, firstNumber(file));
  }

  @Override
  public ColumnBounds offsets(
      IndexedFile file, int partition, Range rows, ColumnBounds statistics) {
    if (partitioner.isEmpty()) {
      return statistics;
    }
    Long first = consecutiveFrom.get(file.file().location());
    if (first != null) {
      ColumnBounds numbers = new ColumnBounds(first + rows.from(), first + rows.to() - 1);
      return partitioner.get().offsets(numbers, partition);
    }
    // A row id's statistics leave out the rows that inherit theirs.
    boolean usable =
        OffsetSource.parse(entry.terms().offsets()).kind() == OffsetSource.Kind.COLUMN
            && statistics.min() >= 0
            && statistics.max() < Long.MAX_VALUE;
    return usable ? partitioner.get().offsets(statistics, partition) : ColumnBounds.UNKNOWN;
  }

  @Override
  public GenericReader reader() {
    return reader;
  }

  @Override
  public void read(IndexedFile file, long start, long length, IntPredicate rows, Sink sink) {
    Range range = requireNonNull(shapesOfFiles.get(file.file().location()));
    for (int shape = (int) range.from(); shape < range.to(); shape++) {
      read(file, start, length, shape, rows, sink);
    }
  }

  private void read(
      IndexedFile file, long start, long length, int shape, IntPredicate rows, Sink sink) {
    RecordShape records = shapes.get(shape);
    RecordPositionReader positions = records.converter().positions();
    Schema readable = EarlierSchemas.widened(records.projection(), current);
    boolean promoted = !readable.sameSchema(records.projection());
    long first = firstNumber(file);
    new RestoredRowReader(reader, records.layout())
        .read(
            file,
            start,
            length,
            readable,
            records.converter().storedFields(),
            RecordSource.only(
                rows,
                stored -> {
                  int partition = positions.partition(stored);
                  long number = first + positions.offset(stored);
                  LedgerEntry.Segment segment = partition < 0 ? null : segment(partition, number);
                  if (segment == null || segment.shape() != shape) {
                    return;
                  }
                  Object original =
                      promoted
                          ? EarlierSchemas.narrowed(records.projection().asStruct(), stored)
                          : stored;
                  KafkaRecord record =
                      records.converter().convert((Record) requireNonNull(original));
                  if (partitioner.isEmpty()) {
                    sink.accept(partition, record);
                    return;
                  }
                  long timestamp =
                      records.layout().timestamp() == TableLayout.ABSENT
                          ? segment.time()
                          : record.timestamp();
                  sink.accept(
                      partitioner.get().partition(number, record.key()),
                      new KafkaRecord(
                          partitioner.get().offset(number),
                          timestamp,
                          record.logAppendTime(),
                          record.leaderEpoch(),
                          record.key(),
                          record.value(),
                          record.headers()));
                }));
  }

  private void note(int partition, PartitionFile file) {
    String location = file.file().file().location();
    ColumnBounds offsets = file.offsets();
    int firstShape = segment(partition, offsets.min()).shape();
    int lastShape = segment(partition, offsets.max()).shape();
    shapesOfFiles.merge(location, new Range(firstShape, lastShape + 1L), Range::enclosing);
    // Only a file that was read, or numbered by position, is known to be in order.
    long rows = file.file().file().recordCount();
    boolean inOrder =
        firstNumbers.containsKey(location)
            || (!file.file().whole() && file.sortedRows().equals(Optional.of(new Range(0, rows))));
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
