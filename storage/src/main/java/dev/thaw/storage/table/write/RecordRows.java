package dev.thaw.storage.table.write;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.TypedColumns;
import dev.thaw.codec.TypedRow;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.storage.record.BinaryKeyHeader;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Makes rows of one topic's records, with the columns and partitioning that its table has now. */
public final class RecordRows {
  private final Table table;
  private final PartitionSpecUpdater partitioning;
  private final @Nullable TypedColumns columns;
  private boolean isUpgraded;
  private RawRows raw;
  private TypedRows typed;

  public RecordRows(
      Table table,
      Optional<List<PartitionBy>> partitionBy,
      ColumnSettings settings,
      SchemaRegistry registry) {
    this.table = table;
    this.partitioning = new PartitionSpecUpdater(partitionBy);
    this.columns = settings.isTyped() ? new TypedColumns(table, settings, registry) : null;
    this.raw = new RawRows(table);
    this.typed = new TypedRows(table, partitioning, raw.format());
  }

  /** Takes in the table's last refresh. */
  public void prepare() {
    if (columns != null) {
      columns.prepare();
    }
    partitioning.applyTo(table);
    raw = new RawRows(table);
    typed = new TypedRows(table, partitioning, raw.format());
  }

  /** Has the first columns of a table chosen by a sample, which is read only if that helps. */
  public void learn(Supplier<List<ConsumerRecord<ByteBuffer, ByteBuffer>>> sample) {
    if (columns != null && columns.infers()) {
      columns.learn(EncodedRecord.of(sample.get()));
    }
  }

  /** Gives the records that are about to be written. */
  public void lookAhead(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records) {
    if (columns != null) {
      columns.lookAhead(() -> EncodedRecord.of(records));
    }
  }

  public boolean isTyped() {
    return columns != null;
  }

  public Optional<String> missingPartitionColumn() {
    return partitioning.missingColumn(table);
  }

  /** Returns false if the record could not be decoded. It is written all the same. */
  public boolean write(
      ConsumerRecord<ByteBuffer, ByteBuffer> record, OffsetDateTime now, DataFileFanout files) {
    if (!isUpgraded && hasBinaryKey(record)) {
      LayoutUpgrade.addHeaderKeyBytes(table);
      prepare();
      isUpgraded = true;
    }
    if (columns == null) {
      files.write(raw.format(), raw.of(record, now));
      return true;
    }
    TypedRow decoded = columns.decode(EncodedRecord.of(record, now.toInstant()));
    typed.write(raw.of(record, now), decoded, files);
    return !decoded.failed();
  }

  private static boolean hasBinaryKey(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    for (Header header : record.headers()) {
      if (header instanceof BinaryKeyHeader) {
        return true;
      }
    }
    return false;
  }
}
