package dev.thaw.perf.replay;

import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MemoryRecordsBuilder;
import org.apache.kafka.common.record.internal.RecordBatch;

/** The peer of the tuned reader: Iceberg's generic reader feeding Kafka's MemoryRecordsBuilder. */
final class GenericBatches {
  private final int batchBytes;
  private final Consumer<ByteBuffer> sink;
  private final ByteBuffer buffer;

  GenericBatches(int batchBytes, Consumer<ByteBuffer> sink) {
    this.batchBytes = batchBytes;
    this.sink = sink;
    this.buffer = ByteBuffer.allocate(2 * batchBytes);
  }

  void read(InputFile file, Schema kafkaColumns) {
    Schema columns =
        TypeUtil.selectNot(
            kafkaColumns, Set.of(kafkaColumns.findField(ThawLayout.PARTITION).fieldId()));
    ToIntFunction<String> position = name -> columns.columns().indexOf(columns.findField(name));
    int offset = position.applyAsInt(ThawLayout.OFFSET);
    int timestamp = position.applyAsInt(ThawLayout.TIMESTAMP_MS);
    int timestampType = position.applyAsInt(ThawLayout.TIMESTAMP_TYPE);
    int epoch = position.applyAsInt(ThawLayout.LEADER_EPOCH);
    int key = position.applyAsInt(ThawLayout.KEY);
    int value = position.applyAsInt(ThawLayout.VALUE);
    int headers = position.applyAsInt(ThawLayout.HEADERS);

    ReadBuilder<Record, ?> reader =
        FormatModelRegistry.readBuilder(FileFormat.PARQUET, Record.class, file);
    MemoryRecordsBuilder batch = null;
    try (CloseableIterable<Record> rows = reader.project(columns).reuseContainers().build()) {
      for (Record row : rows) {
        if (batch == null) {
          TimestampType type =
              row.get(timestampType, Integer.class) == 0
                  ? TimestampType.CREATE_TIME
                  : TimestampType.LOG_APPEND_TIME;
          batch =
              MemoryRecords.builder(
                  buffer.clear(),
                  RecordBatch.MAGIC_VALUE_V2,
                  Compression.NONE,
                  type,
                  row.get(offset, Long.class),
                  RecordBatch.NO_TIMESTAMP,
                  row.get(epoch, Integer.class));
        }
        batch.appendWithOffset(
            row.get(offset, Long.class),
            row.get(timestamp, Long.class),
            row.get(key, ByteBuffer.class),
            row.get(value, ByteBuffer.class),
            headers((List<?>) row.get(headers)));
        if (batch.estimatedSizeInBytes() >= batchBytes) {
          sink.accept(batch.build().buffer());
          batch = null;
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (batch != null) {
      sink.accept(batch.build().buffer());
    }
  }

  private static Header[] headers(List<?> list) {
    Header[] headers = new Header[list.size()];
    for (int i = 0; i < headers.length; i++) {
      Record header = (Record) list.get(i);
      headers[i] =
          new RecordHeader(
              header.get(0, String.class),
              ByteBuffers.toByteArray(header.get(1, ByteBuffer.class)));
    }
    return headers;
  }
}
