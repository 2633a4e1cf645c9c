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
 * A REST catalog whose tables can be kept for any time. Such a catalog may hand out storage keys
 * with a table, and Iceberg's {@code refresh} keeps the first ones even after they have expired.
 * Here a table's FileIO loads the table again for new keys, so nothing that holds a table, its
 * FileIO or one of its files has to know.
 */
final class RenewingCatalog extends RESTCatalog {
  /** Each table has one load under way at most. */
  private final ExecutorService loaders =
      Executors.newCachedThreadPool(new DaemonThreads("thaw-storage-keys"));

  @Override
  public Table loadTable(TableIdentifier id) {
    Table loaded = super.loadTable(id);
    // Clean-up and creation tell by its type that a FileIO cannot list, which a wrapper would hide.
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

  /** Told that a table is unchanged, Iceberg would answer from its cache, with the old keys. */
  private Table loadAnew(TableIdentifier id) {
    invalidateTable(id);
    return super.loadTable(id);
  }
}
