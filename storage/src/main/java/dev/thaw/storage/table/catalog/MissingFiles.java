package dev.thaw.storage.table.catalog;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.apache.iceberg.io.FileIO;

/** Tells a missing file from an outage. Each cloud's SDK reports a missing file differently. */
public final class MissingFiles {
  private MissingFiles() {}

  /** Reads a whole file, and so throws in an outage, but not for bytes that are damaged. */
  public static void drain(FileIO io, String location) {
    try (InputStream in = io.newInputFile(location).newStream()) {
      in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + location, e);
    }
  }

  /** Returns false if {@code read} failed because the file does not exist. */
  public static boolean readUnlessGone(FileIO io, String location, Runnable read) {
    try {
      read.run();
      return true;
    } catch (RuntimeException e) {
      if (io.newInputFile(location).exists()) {
        throw e;
      }
      return false;
    }
  }
}
