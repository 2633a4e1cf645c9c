package dev.thaw.release;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.storage.table.catalog.CatalogFactory;
import java.nio.file.Path;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Run on the release's class path: prints the files under a prefix, as clean-up lists them. */
final class ListFiles {
  private ListFiles() {}

  public static void main(String[] arguments) {
    try (FileIO io = CatalogFactory.openFiles(ThawConfig.load(Path.of(arguments[0])).catalog())) {
      ((SupportsPrefixOperations) io)
          .listPrefix(arguments[1])
          .forEach(file -> System.out.println(file.location()));
    }
    System.exit(0);
  }
}
