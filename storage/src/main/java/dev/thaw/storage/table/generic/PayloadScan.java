package dev.thaw.storage.table.generic;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.Accessor;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/** Reads the keys and values of the rows of Thaw's own tables, to compare them with Kafka's. */
public final class PayloadScan {
  /** Its buffers are only lent. */
  public record Payload(
      long offset, long timestamp, @Nullable ByteBuffer key, @Nullable ByteBuffer value) {}

  private final GenericReader rows;
  private final TableLayout layout;
  private final Schema projection;

  public PayloadScan(Table table) {
    this.rows = new GenericReader(table);
    this.layout = ThawLayout.bind(table);
    this.projection =
        TypeUtil.select(
            table.schema(),
            Set.of(
                layout.partition(),
                layout.offset(),
                layout.timestamp(),
                layout.key(),
                layout.value()));
  }

  /** The partition's rows with these offsets, in no order. */
  public void read(List<IndexedFile> files, int partition, Range offsets, Consumer<Payload> sink) {
    Accessor<StructLike> partitions = projection.accessorForField(layout.partition());
    Accessor<StructLike> rowOffsets = projection.accessorForField(layout.offset());
    Accessor<StructLike> timestamps = projection.accessorForField(layout.timestamp());
    Accessor<StructLike> keys = projection.accessorForField(layout.key());
    Accessor<StructLike> values = projection.accessorForField(layout.value());
    for (IndexedFile file : files) {
      if (file.mayHold(offsets.from(), offsets.to())) {
        rows.read(
            file,
            projection,
            row -> {
              long offset = (Long) rowOffsets.get(row);
              if (partitions.get(row).equals(partition) && offsets.contains(offset)) {
                sink.accept(
                    new Payload(
                        offset,
                        (Long) timestamps.get(row),
                        (ByteBuffer) keys.get(row),
                        (ByteBuffer) values.get(row)));
              }
            });
      }
    }
  }
}
