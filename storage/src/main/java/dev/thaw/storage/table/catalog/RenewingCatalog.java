package dev.thaw.storage.table.catalog;

import dev.thaw.storage.threads.DaemonThreads;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.rest.RESTCatalog;

/**
 * A REST catalog whose tables can be kept for any time. Such a catalog may hand out storage
 * credentials with a table, and Iceberg's {@code refresh} keeps them even after they expire. Here a
 * table's FileIO reloads the table for new ones, so no holder of a table or a file has to know.
 */
final class RenewingCatalog extends RESTCatalog {
  /** Bounded by the number of tables, since each has at most one load under way. */
  private final ExecutorService loaders =
      Executors.newCachedThreadPool(new DaemonThreads("thaw-storage-keys"));

  @Override
  public Table loadTable(TableIdentifier id) {
    Table loaded = super.loadTable(id);
    // Clean-up and creation check a FileIO's type to see if it can list. A wrapper would hide that.
    if (!(loaded instanceof BaseTable table && table.io() instanceof SupportsPrefixOperations)) {
      return loaded;
    }
    StorageCredentials credentials =
        new StorageCredentials(
            table, () -> CompletableFuture.supplyAsync(() -> loadAnew(id), loaders));
    return new BaseTable(
        new RenewingOperations(table.operations(), new RenewingFileIO(credentials)),
        table.name(),
        table.reporter(),
        table.labels());
  }

  @Override
  public void close() throws IOException {
    loaders.shutdownNow();
    super.close();
  }

  /** If the server says that a table is unchanged, Iceberg would reuse the old credentials. */
  private Table loadAnew(TableIdentifier id) {
    invalidateTable(id);
    return super.loadTable(id);
  }
}
