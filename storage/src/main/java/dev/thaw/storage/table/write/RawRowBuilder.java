package dev.thaw.storage.table.write;

import dev.thaw.storage.record.BinaryKeyHeader;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** Fills the columns that keep a record exactly as Kafka had it. */
public final class RawRowBuilder {
  private static final long MIN_TIMESTAMP = Instant.parse("0001-01-01T00:00:00Z").toEpochMilli();
  private static final long MAX_TIMESTAMP =
      Instant.parse("9999-12-31T23:59:59.999Z").toEpochMilli();

  private final RowFormat format;
  private final Record row;
  private final Record emptyHeader;
  private final int headerKey;
  private final int headerValue;

  /** This is -1 while the table has no such field. */
  private final int headerKeyBytes;

  public RawRowBuilder(Table table) {
    TableLayout layout = ThawLayout.bind(table);
    Schema schema = table.schema();
    // The columns are in the order of ThawLayout.SCHEMA, even if the table's order has changed.
    format =
        new RowFormat(
            table,
            ThawLayout.SCHEMA.columns().stream()
                .map(column -> schema.findField(ThawLayout.fieldId(table, column.name())))
                .toList());
    Types.StructType header =
        schema.findType(layout.headers()).asListType().elementType().asStructType();
    row = format.newRow();
    emptyHeader = GenericRecord.create(header);
    headerKey = header.fields().indexOf(header.field(layout.headerKey()));
    headerValue = header.fields().indexOf(header.field(layout.headerValue()));
    headerKeyBytes =
        layout.headerKeyBytes() == TableLayout.ABSENT
            ? -1
            : header.fields().indexOf(header.field(layout.headerKeyBytes()));
  }

  public RowFormat format() {
    return format;
  }

  /** The next call reuses the row. */
  public Record of(ConsumerRecord<ByteBuffer, ByteBuffer> record, OffsetDateTime archivedAt) {
    long millis = record.timestamp();
    int column = 0;
    row.set(column++, record.partition());
    row.set(column++, record.offset());
    row.set(column++, timeOf(millis));
    row.set(column++, millis);
    row.set(column++, record.timestampType() == TimestampType.LOG_APPEND_TIME ? 1 : 0);
    row.set(column++, record.leaderEpoch().orElse(null));
    row.set(column++, archivedAt);
    row.set(column++, record.key());
    row.set(column++, record.value());
    row.set(column, headers(record));
    return row;
  }

  /** Returns null for a record without a timestamp, or with one that engines cannot show. */
  public static @Nullable OffsetDateTime timeOf(long millis) {
    return millis != RecordBatch.NO_TIMESTAMP && millis >= MIN_TIMESTAMP && millis <= MAX_TIMESTAMP
        ? Instant.ofEpochMilli(millis).atOffset(ZoneOffset.UTC)
        : null;
  }

  private List<Record> headers(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    List<Record> list = new ArrayList<>();
    for (Header header : record.headers()) {
      Record entry = emptyHeader.copy();
      entry.set(headerKey, header.key());
      entry.set(headerValue, header.value() == null ? null : ByteBuffer.wrap(header.value()));
      if (header instanceof BinaryKeyHeader) {
        entry.set(headerKeyBytes, BinaryKeyHeader.keyBytes(header));
      }
      list.add(entry);
    }
    return list;
  }
}
