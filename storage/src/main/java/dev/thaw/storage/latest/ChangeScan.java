package dev.thaw.storage.latest;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.TypeUtil;

/** Reads the changes between two sets of offsets, as often as it is asked. For one thread. */
final class ChangeScan {
  private final ChangeSource source;
  private final UnavailableColumns unavailable;
  private final GenericReader reader;
  private final Runnable checkStop;

  /** {@code checkStop} throws if the work is no longer wanted. */
  ChangeScan(ChangeSource source, UnavailableColumns unavailable, Runnable checkStop) {
    this.source = source;
    this.unavailable = unavailable;
    this.reader = new GenericReader(source.rows());
    this.checkStop = checkStop;
  }

  /** A change's place has the number of its file among the source's. */
  LatestState.BadRecords read(IntFunction<Range> offsets, int partitions, Consumer<Change> sink) {
    List<Range> ranges = IntStream.range(0, partitions).mapToObj(offsets).toList();
    List<Integer> numbers =
        IntStream.range(0, source.files().size())
            .filter(number -> !wantedOf(source.files().get(number), ranges).isEmpty())
            .boxed()
            .toList();
    // An empty topic may lack the key's columns yet.
    if (numbers.isEmpty()) {
      return LatestState.BadRecords.NONE;
    }
    ChangeDecoder decoder = new ChangeDecoder(source, unavailable);
    Schema projection =
        TypeUtil.join(decoder.projection(), new Schema(MetadataColumns.ROW_POSITION));
    int position = projection.columns().size() - 1;
    for (int number : numbers) {
      IndexedFile file = source.files().get(number);
      checkStop.run();
      reader.read(
          file,
          projection,
          skipping(file, wantedOf(file, ranges)),
          row -> {
            ChangeOrder order = decoder.order(row);
            if (order.partition() < partitions
                && ranges.get(order.partition()).contains(order.offset())) {
              decoder.decode(row, order, RowPlaces.place(number, (Long) row.get(position)), sink);
            }
          });
    }
    return decoder.badRecords();
  }

  /** Returns a range that has all the file's wanted offsets. It is empty if there are none. */
  private static Range wantedOf(IndexedFile file, List<Range> ranges) {
    return LongStream.rangeClosed(
            Math.max(0, file.partitions().min()),
            Math.min(ranges.size() - 1, file.partitions().max()))
        .mapToObj(partition -> ranges.get((int) partition))
        .filter(range -> !range.isEmpty() && file.mayHold(range.from(), range.to()))
        .reduce(Range::enclosing)
        .orElse(new Range(0, 0));
  }

  /** Compaction merges new records with old ones, whose row groups need not be read. */
  private Expression skipping(IndexedFile file, Range wanted) {
    LatestColumns columns = source.columns();
    return file.offsets().min() >= wanted.from()
        ? Expressions.alwaysTrue()
        : Expressions.greaterThanOrEqual(
            columns.source().findColumnName(columns.sourceId(ThawLayout.OFFSET)), wanted.from());
  }
}
