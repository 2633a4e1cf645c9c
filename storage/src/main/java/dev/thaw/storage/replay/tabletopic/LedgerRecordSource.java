package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.RecordShape;
import dev.thaw.storage.replay.plan.RecordSource;
import dev.thaw.storage.replay.tabletopic.sidecar.NumberReader;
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
import java.util.function.LongUnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;

/** Reads a table topic's records, each with the shape and the time that the ledger gives it. */
final class LedgerRecordSource implements RecordSource {
  /** The ledger never changes what it says of an offset, so a part's id and bounds are enough. */
  private record LedgerKey(String topic, String id, ColumnBounds numbers) implements Key {}

  private final GenericReader reader;
  private final List<Schema> schemas;
  private final String topic;
  private final LedgerEntry entry;
  private final List<RecordShape> shapes;
  private final Optional<RowPartitioner> partitioner;

  /** Absent if the rows' columns give their numbers. The next two fields are for that case. */
  private final Optional<NumberedFiles> numbered;

  /** By file, the indexes of the shapes that its rows have. */
  private final Map<String, Range> shapesOfFiles = new HashMap<>();

  /** By file, the number of its first row, if its rows are numbered consecutively. */
  private final Map<String, Long> consecutiveFrom = new HashMap<>();

  /** {@code partitioner} is absent if rows keep the partitions that the table gives them. */
  LedgerRecordSource(
      Table table,
      String topic,
      ServedRows state,
      List<RecordShape> shapes,
      Optional<RowPartitioner> partitioner,
      SidecarKeeper keeper) {
    this.reader = new GenericReader(table);
    this.schemas = EarlierSchemas.newestFirst(table);
    this.topic = topic;
    this.entry = state.entry();
    this.shapes = shapes;
    this.partitioner = partitioner;
    this.numbered = state.numbered().map(result -> new NumberedFiles(result.rows(), keeper));
    if (numbered.isEmpty()) {
      state
          .offsets()
          .byPartition()
          .forEach((partition, all) -> all.forEach(file -> note(partition, file)));
    }
  }

  @Override
  public Key key(IndexedFile file) {
    return new LedgerKey(topic, numbered.map(files -> files.id(file)).orElse(""), file.offsets());
  }

  @Override
  public ColumnBounds offsets(
      IndexedFile file, int partition, Range rows, ColumnBounds statistics) {
    if (partitioner.isEmpty()) {
      return statistics;
    }
    if (numbered.isPresent()) {
      return numbered
          .get()
          .bounds(file, rows)
          .map(numbers -> partitioner.get().offsets(numbers, partition))
          .orElse(new ColumnBounds(0, -1));
    }
    Long first = consecutiveFrom.get(file.file().location());
    if (first != null) {
      ColumnBounds numbers = new ColumnBounds(first + rows.from(), first + rows.to() - 1);
      return partitioner.get().offsets(numbers, partition);
    }
    boolean usable = statistics.min() >= 0 && statistics.max() < Long.MAX_VALUE;
    return usable ? partitioner.get().offsets(statistics, partition) : ColumnBounds.UNKNOWN;
  }

  @Override
  public GenericReader reader() {
    return reader;
  }

  @Override
  public void read(IndexedFile file, long start, long length, IntPredicate rows, Sink sink) {
    if (numbered.isEmpty()) {
      Range range = requireNonNull(shapesOfFiles.get(file.location()));
      for (int shape = (int) range.from(); shape < range.to(); shape++) {
        read(file, start, length, shape, rows, LongUnaryOperator.identity(), sink);
      }
      return;
    }
    Range all = new Range(0, file.file().recordCount());
    Range range =
        numbered.get().bounds(file, all).map(own -> shapesOf(0, own)).orElse(new Range(0, 0));
    for (int shape = (int) range.from(); shape < range.to(); shape++) {
      try (NumberReader numbers = numbered.get().open(file)) {
        LongUnaryOperator inPart =
            position -> {
              long number = numbers.at(position);
              return file.offsets().contains(number) ? number : NumberReader.NONE;
            };
        read(file, start, length, shape, rows, inPart, sink);
      }
    }
  }

  /** {@code numbering} turns a row's offset column into its number, or -1 to leave it out. */
  private void read(
      IndexedFile file,
      long start,
      long length,
      int shape,
      IntPredicate rows,
      LongUnaryOperator numbering,
      Sink sink) {
    RecordShape records = shapes.get(shape);
    RecordPositionReader positions = records.converter().positions();
    Schema readable = EarlierSchemas.widened(records.projection(), schemas);
    boolean promoted = !readable.sameSchema(records.projection());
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
                  long number = numbering.applyAsLong(positions.offset(stored));
                  LedgerEntry.Segment segment =
                      partition < 0 || number < 0 ? null : segment(partition, number);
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
    String location = file.file().location();
    shapesOfFiles.merge(location, shapesOf(partition, file.offsets()), Range::enclosing);
    if (ColumnOffsets.areConsecutive(file)) {
      consecutiveFrom.put(location, file.offsets().min());
    }
  }

  private Range shapesOf(int partition, ColumnBounds offsets) {
    return new Range(
        segment(partition, offsets.min()).shape(), segment(partition, offsets.max()).shape() + 1L);
  }

  private LedgerEntry.Segment segment(int partition, long offset) {
    return entry.segments().get(entry.segmentOf(partition, offset));
  }
}
