package dev.thaw.storage.table.write;

import dev.thaw.storage.table.layout.FileNames;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Writes position deletes as Parquet. */
public final class PositionDeleteFiles {
  private PositionDeleteFiles() {}

  /** {@code positions} has the rows to delete, by the locations of their files. */
  public static DeleteFile write(
      Table table,
      PartitionSpec spec,
      @Nullable StructLike partition,
      Map<String, RoaringBitmap> positions) {
    String name = FileNames.of(table).next(UUID.randomUUID() + "-deletes.parquet");
    String location = table.locationProvider().newDataLocation(name);
    PositionDeleteWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .deleteFileFormat(FileFormat.PARQUET)
            .build()
            .newPositionDeleteWriter(
                EncryptedFiles.plainAsEncryptedOutput(table.io().newOutputFile(location)),
                spec,
                partition);
    PositionDelete<Record> delete = PositionDelete.create();
    try (writer) {
      new TreeMap<>(positions)
          .forEach((file, rows) -> rows.forEach((int row) -> writer.write(delete.set(file, row))));
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write " + location, e);
    }
    return writer.toDeleteFile();
  }
}
