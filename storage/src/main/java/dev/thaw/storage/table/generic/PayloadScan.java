package dev.thaw.storage.table.generic;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Reads the keys and values of an archive's rows, to compare them with Kafka's. */
public final class PayloadScan {
  /** The buffers are valid only during the call that receives them. */
  public record Payload(
      long offset, long timestamp, @Nullable ByteBuffer key, @Nullable ByteBuffer value) {}

  private final GenericReader rows;
  private final List<Integer> columns;

  public PayloadScan(Table table) {
    TableLayout ids = ThawLayout.bind(table);
    this.rows = new GenericReader(table);
    this.columns = List.of(ids.partition(), ids.offset(), ids.timestamp(), ids.key(), ids.value());
  }

  /** Reads the partition's rows with these offsets, in no order. */
  public void read(List<IndexedFile> files, int partition, Range offsets, Consumer<Payload> sink) {
    Consumer<StructLike> matching =
        row -> {
          long offset = row.get(1, Long.class);
          if (row.get(0, Integer.class) == partition && offsets.contains(offset)) {
            ByteBuffer key = row.get(3, ByteBuffer.class);
            ByteBuffer value = row.get(4, ByteBuffer.class);
            sink.accept(new Payload(offset, row.get(2, Long.class), key, value));
          }
        };
    files.stream()
        .filter(file -> file.mayHold(offsets.from(), offsets.to()))
        .forEach(file -> rows.readColumns(file, columns, matching));
  }
}
