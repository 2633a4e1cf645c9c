package dev.thaw.storage.table.digest;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** Local files for what does not fit in the heap. */
public final class TemporaryFiles {
  private TemporaryFiles() {}

  /** The file loses its name at once, so a killed process leaves nothing behind. */
  public static FileChannel open(String suffix) throws IOException {
    return FileChannel.open(Files.createTempFile("thaw-", suffix), READ, WRITE, DELETE_ON_CLOSE);
  }
}
