package dev.thaw.integration.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The fixtures of one stored format, each a folder that never changes. */
public final class KeptFolders {
  /** Fills a new fixture's folder. */
  public interface Writer {
    void write(Path folder) throws IOException;
  }

  private KeptFolders() {}

  /** With {@code -Dthaw.keep=NAME}, it first adds a fixture of that name. */
  public static Stream<Path> in(Path parent, Writer writer) throws IOException {
    String name = System.getProperty("thaw.keep");
    if (name != null) {
      writer.write(Files.createDirectories(parent.resolve(name)));
    }
    try (Stream<Path> folders = Files.list(parent)) {
      return folders.sorted().toList().stream();
    }
  }
}
