package dev.thaw.storage.replay.load;

import dev.thaw.storage.replay.plan.RecordSource;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.generic.RestoredRowReader;
import dev.thaw.storage.table.generic.RowConverter;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.Optional;
import java.util.function.IntPredicate;
import org.apache.iceberg.types.Types;

/** The records of a table whose columns give their partitions and offsets. */
public record ArchiveRecordSource(GenericReader reader, RecordShape shape) implements RecordSource {
  /** Stored bytes do not depend on the schema, so a schema change leaves the caches warm. */
  private record Stored(TableLayout layout) implements Key {}

  private record Rebuilt(
      TableLayout layout,
      Types.StructType columns,
      Optional<PayloadEncoding> key,
      Optional<PayloadEncoding> value)
      implements Key {}

  @Override
  public Key key(IndexedFile file) {
    return key();
  }

  /** Every file's rows become records in the same way. */
  Key key() {
    return shape.isRebuilt()
        ? new Rebuilt(shape.layout(), shape.projection().asStruct(), shape.key(), shape.value())
        : new Stored(shape.layout());
  }

  @Override
  public void read(IndexedFile file, long start, long length, IntPredicate rows, Sink sink) {
    RowConverter converter = shape.converter();
    new RestoredRowReader(reader, shape.layout())
        .read(
            file,
            start,
            length,
            shape.projection(),
            converter.storedFields(),
            RecordSource.only(
                rows,
                row -> {
                  int partition = converter.positions().partition(row);
                  if (partition >= 0) {
                    sink.accept(partition, converter.convert(row));
                  }
                }));
  }
}
