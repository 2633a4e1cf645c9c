package dev.thaw.storage.table.catalog;

import org.apache.iceberg.io.FileIO;

/** Tells a missing file from an outage. Each cloud's SDK reports a missing file differently. */
public final class MissingFiles {
  private MissingFiles() {}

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
