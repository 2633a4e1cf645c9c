package dev.thaw.storage.sql.hot;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.table.layout.TableLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Writes rows as another writer would, as far as its layout tells. It never adds a column. */
public final class ForeignRowWriter implements HotRowWriter {
  private final Table table;
  private final ForeignRows rows;

  public ForeignRowWriter(
      Table table, TableLayout layout, ColumnSettings columns, SchemaRegistry registry) {
    this.table = table;
    this.rows = new ForeignRows(table.schema(), layout, columns, registry);
  }

  @Override
  public Output open() {
    return new Output() {
      private @Nullable DataWriter<Record> writer;

      @Override
      public void write(ConsumerRecord<ByteBuffer, ByteBuffer> record, OffsetDateTime now) {
        Record row = rows.of(record);
        if (writer == null) {
          String location = table.locationProvider().newDataLocation("rows.parquet");
          OutputFile file = table.io().newOutputFile(location);
          writer =
              new GenericFileWriterFactory.Builder(table)
                  .dataFileFormat(FileFormat.PARQUET)
                  .build()
                  .newDataWriter(EncryptedFiles.plainAsEncryptedOutput(file), table.spec(), null);
        }
        writer.write(row);
      }

      @Override
      public List<DataFile> finish() {
        if (writer == null) {
          return List.of();
        }
        try {
          writer.close();
        } catch (IOException e) {
          throw new UncheckedIOException("cannot finish a scratch file", e);
        }
        return List.of(writer.toDataFile());
      }

      @Override
      public void close() {
        Utils.closeQuietly(writer, "a scratch file");
      }
    };
  }
}
