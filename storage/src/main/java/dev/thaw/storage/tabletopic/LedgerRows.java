package dev.thaw.storage.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.batch.Row;
import dev.thaw.storage.generic.FileRows;
import dev.thaw.storage.generic.Places;
import dev.thaw.storage.generic.RowSource;
import dev.thaw.storage.index.Bounds;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.layout.Layout;
import dev.thaw.storage.ledger.Entry;
import dev.thaw.storage.rebuild.RecordShape;
import dev.thaw.storage.survey.Surveyed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Table;

/**
 * A table topic's records, each in the shape and with the time that the ledger has for its offset.
 *
 * @param dealing absent where rows keep the partitions that the table gives them
 * @param firstNumbers by file, for append order: what to add to a row's position
 * @param shapesOfFiles by file, the first and the last of the shapes that its rows have
 */
record LedgerRows(
    FileRows files,
    String topic,
    Entry entry,
    List<RecordShape> shapes,
    Optional<Dealing> dealing,
    Map<String, Long> firstNumbers,
    Map<String, Bounds> shapesOfFiles)
    implements RowSource {

  static LedgerRows of(
      Table table,
      String topic,
      Entry entry,
      List<RecordShape> shapes,
      Optional<Dealing> dealing,
      Surveyed surveyed) {
    Map<String, Bounds> shapesOfFiles = new HashMap<>();
    surveyed
        .parts()
        .forEach(
            (partition, parts) ->
                parts.forEach(
                    part ->
                        shapesOfFiles.merge(
                            part.file().file().location(),
                            new Bounds(
                                segment(entry, partition, part.offsets().min()).shape(),
                                segment(entry, partition, part.offsets().max()).shape()),
                            (one, other) ->
                                new Bounds(
                                    /* min= */ Math.min(one.min(), other.min()),
                                    /* max= */ Math.max(one.max(), other.max())))));
    return new LedgerRows(
        new FileRows(table),
        topic,
        entry,
        shapes,
        dealing,
        entry.numbered().collect(toMap(Entry.Numbered::location, Entry.Numbered::first)),
        shapesOfFiles);
  }

  /** What the ledger says of an offset never changes. */
  @Override
  public Object key(IndexedFile file) {
    return List.of(topic, firstNumber(file));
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
    long first = firstNumber(file);
    files.read(
        file,
        start,
        length,
        records.projection(),
        stored -> {
          int partition = places.partition(stored);
          long number = first + places.offset(stored);
          Entry.Segment segment = partition < 0 ? null : segment(entry, partition, number);
          if (segment == null || segment.shape() != shape) {
            return;
          }
          Row row = records.converter().convert(stored);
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

  private long firstNumber(IndexedFile file) {
    return firstNumbers.getOrDefault(file.file().location(), 0L);
  }

  private static Entry.Segment segment(Entry entry, int partition, long offset) {
    return entry.segments().get(entry.segmentOf(partition, offset));
  }
}
