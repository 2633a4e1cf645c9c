package dev.thaw.storage.table.generic;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.Accessor;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.types.TypeUtil;

/** Reads only the offsets and times of rows, which is cheap. */
public final class TimestampScan {
  /** Both times are in milliseconds. */
  public record Times(int partition, long offset, long timestamp, long archivedAt) {}

  private final GenericReader rows;
  private final Schema projection;
  private final Accessor<StructLike> partitions;
  private final Accessor<StructLike> offsets;
  private final Accessor<StructLike> timestamps;
  private final Accessor<StructLike> archivedAt;

  public TimestampScan(Table table) {
    TableLayout layout = ThawLayout.bind(table);
    int archivedAtId = ThawLayout.fieldId(table, ThawLayout.ARCHIVED_AT);
    this.rows = new GenericReader(table);
    this.projection =
        TypeUtil.select(
            table.schema(),
            Set.of(layout.partition(), layout.offset(), layout.timestamp(), archivedAtId));
    this.partitions = projection.accessorForField(layout.partition());
    this.offsets = projection.accessorForField(layout.offset());
    this.timestamps = projection.accessorForField(layout.timestamp());
    this.archivedAt = projection.accessorForField(archivedAtId);
  }

  public void read(IndexedFile file, Consumer<Times> sink) {
    try {
      readRows(file, sink);
    } catch (UnreadableFileException e) {
      // It may name a delete file.
      throw e;
    } catch (RuntimeException e) {
      throw new UnreadableFileException(file.file().location(), e);
    }
  }

  private void readRows(IndexedFile file, Consumer<Times> sink) {
    InternalRecordWrapper numbers = new InternalRecordWrapper(projection.asStruct());
    rows.read(
        file,
        projection,
        record -> {
          StructLike row = numbers.wrap(record);
          sink.accept(
              new Times(
                  (Integer) partitions.get(row),
                  (Long) offsets.get(row),
                  (Long) timestamps.get(row),
                  Math.floorDiv((Long) archivedAt.get(row), 1000)));
        });
  }

  public void read(IndexedFile file, int partition, Consumer<Times> sink) {
    read(
        file,
        row -> {
          if (row.partition == partition) {
            sink.accept(row);
          }
        });
  }

  /**
   * The lowest offset below {@code limit} whose row is {@code wanted}, or else {@code limit}.
   *
   * @param candidates the files that may have such a row. Only those that can lower the result are
   *     read.
   */
  public long first(
      List<IndexedFile> candidates, int partition, long limit, Predicate<Times> wanted) {
    LongAccumulator first = new LongAccumulator(Math::min, limit);
    for (IndexedFile file : candidates.stream().sorted(IndexedFile.BY_OFFSET).toList()) {
      if (file.offsets().min() < first.get()) {
        read(file, partition, row -> first.accumulate(wanted.test(row) ? row.offset() : limit));
      }
    }
    return first.get();
  }
}
