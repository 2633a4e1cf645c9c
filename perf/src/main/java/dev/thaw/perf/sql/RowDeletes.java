package dev.thaw.perf.sql;

import dev.thaw.testkit.LakeTable;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.io.OutputFileFactory;

/** Deletes rows from all over a table, with delete files, as other engines do. */
final class RowDeletes {
  private RowDeletes() {}

  /** Deletes each row whose position in its file is a multiple of {@code step}. */
  static Table byPosition(Table table, int step) throws IOException {
    RowDelta delta = table.newRowDelta();
    for (DataFile file : new LakeTable(table).files()) {
      PositionDeleteWriter<Record> writer =
          new GenericFileWriterFactory.Builder(table)
              .build()
              .newPositionDeleteWriter(newFile(table), table.spec(), file.partition());
      try (writer) {
        for (long position = 0; position < file.recordCount(); position += step) {
          writer.write(PositionDelete.<Record>create().set(file.location(), position));
        }
      }
      delta.addDeletes(writer.toDeleteFile());
    }
    delta.commit();
    return table;
  }

  /** Deletes each row whose column of longs has a value from 0 up to {@code end}. */
  static Table byValue(Table table, String column, long end) throws IOException {
    Schema key = table.schema().select(column);
    Set<String> partitions = new HashSet<>();
    RowDelta delta = table.newRowDelta();
    for (DataFile file : new LakeTable(table).files()) {
      if (partitions.add(table.spec().partitionToPath(file.partition()))) {
        EqualityDeleteWriter<Record> writer =
            new GenericFileWriterFactory.Builder(table)
                .equalityFieldIds(new int[] {key.findField(column).fieldId()})
                .equalityDeleteRowSchema(key)
                .build()
                .newEqualityDeleteWriter(newFile(table), table.spec(), file.partition());
        try (writer) {
          for (long value = 0; value < end; value++) {
            writer.write(GenericRecord.create(key).copy(column, value));
          }
        }
        delta.addDeletes(writer.toDeleteFile());
      }
    }
    delta.commit();
    return table;
  }

  private static EncryptedOutputFile newFile(Table table) {
    return OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile();
  }
}
