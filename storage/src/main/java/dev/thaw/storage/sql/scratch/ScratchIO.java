package dev.thaw.storage.sql.scratch;

import java.util.Optional;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Reads a table's files with the table's own FileIO, and can change only scratch files. */
public record ScratchIO(ScratchFolder scratch, Optional<FileIO> table) implements FileIO {
  @Override
  public InputFile newInputFile(String location) {
    return reading(location).newInputFile(location);
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return reading(location).newInputFile(location, length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return writing(location).newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    writing(location).deleteFile(location);
  }

  private FileIO reading(String location) {
    return table.filter(io -> !scratch.holds(location)).orElseGet(scratch::io);
  }

  private FileIO writing(String location) {
    if (!scratch.holds(location)) {
      throw new IllegalArgumentException("a view cannot change " + location);
    }
    return scratch.io();
  }
}
