package dev.thaw.storage.inspect;

import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.CatalogSettings;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.LocationUtil;

/** Tries what archiving needs of storage, with a small file that it removes again. */
public final class StorageProbe {
  private StorageProbe() {}

  /**
   * Probes the table's folder, or else the warehouse. Returns the folder, or empty if only the
   * catalog knows where tables go.
   */
  public static Optional<String> write(
      Catalog catalog, CatalogSettings settings, TableIdentifier id) {
    if (catalog.tableExists(id)) {
      Table table = catalog.loadTable(id);
      return Optional.of(write(table.io(), table.location()));
    }
    return settings
        .warehouseFolder()
        .map(
            warehouse -> {
              try (FileIO io = CatalogFactory.openFiles(settings)) {
                return write(io, warehouse);
              }
            });
  }

  /** Writes, reads and deletes a file in the folder, and returns the folder. */
  public static String write(FileIO io, String folder) {
    String location = LocationUtil.stripTrailingSlash(folder) + "/thaw-doctor-" + UUID.randomUUID();
    try {
      try (OutputStream out = io.newOutputFile(location).create()) {
        out.write(1);
      }
      try (InputStream in = io.newInputFile(location).newStream()) {
        if (in.read() != 1) {
          throw new IOException("it reads back as something else");
        }
      } finally {
        io.deleteFile(location);
      }
    } catch (IOException | RuntimeException e) {
      throw new IllegalStateException("cannot write, read and delete a file in " + folder, e);
    }
    return folder;
  }
}
