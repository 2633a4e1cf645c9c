package dev.thaw.storage.table.parquet;

import static java.util.stream.Collectors.toSet;

import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.format.SchemaElement;

/** Says which fields a Parquet file has, by its footer alone. */
public final class FileColumns {
  /** This is enough for the footer of most files. */
  private static final int TAIL_BYTES = 32 * 1024;

  private FileColumns() {}

  public static Set<Integer> ids(FileIO io, DataFile data) {
    InputFile file = io.newInputFile(data);
    return ParquetFooter.read(file, ParquetFooter.tail(file, TAIL_BYTES))
        .metadata()
        .getSchema()
        .stream()
        .filter(SchemaElement::isSetField_id)
        .map(SchemaElement::getField_id)
        .collect(toSet());
  }
}
