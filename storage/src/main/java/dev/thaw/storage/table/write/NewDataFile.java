package dev.thaw.storage.table.write;

import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.parquet.ChecksummedOutputFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.parquet.Parquet;

/** A new Parquet file, for rows of one Kafka partition and one partition of the table. */
final class NewDataFile implements Closeable {
  private final RowFormat format;
  private final SortOrder byOffset;
  private final ChecksummedOutputFile output;
  private final DataWriter<Record> writer;
  private long lastOffset = -1;
  private boolean sorted = true;

  NewDataFile(Table table, RowFormat format, PartitionKey key, int partition) {
    String offset = table.schema().findColumnName(ThawLayout.fieldId(table, ThawLayout.OFFSET));
    this.format = format;
    this.byOffset =
        table.sortOrders().values().stream()
            .filter(SortOrder.builderFor(table.schema()).asc(offset).build()::sameOrder)
            .findFirst()
            .orElse(SortOrder.unsorted());
    // Other partition values stay out of the path: they are users' data, of any length.
    String name = FileNames.of(table).nextDataFile(format.filledThrough());
    String location =
        table
            .locationProvider()
            .newDataLocation(ThawLayout.PARTITION + "=" + partition + "/" + name);
    this.output = new ChecksummedOutputFile(table.io().newOutputFile(location));
    try {
      this.writer =
          Parquet.writeData(output)
              .forTable(table)
              .schema(format.schema())
              .withSpec(format.spec())
              .withPartition(key)
              .createWriterFunc(GenericParquetWriter::create)
              .build();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot create " + location, e);
    }
  }

  void write(Record row) {
    long offset = format.offsetOf(row);
    sorted &= offset > lastOffset;
    lastOffset = offset;
    writer.write(row);
    output.passRowGroups();
  }

  long length() {
    return writer.length();
  }

  DataFile finish() {
    try {
      close();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot finish a data file", e);
    }
    return DataFiles.builder(format.spec())
        .copy(writer.toDataFile())
        .withFileSizeInBytes(output.length())
        .withSortOrder(sorted ? byOffset : SortOrder.unsorted())
        .build();
  }

  @Override
  public void close() throws IOException {
    writer.close();
  }
}
