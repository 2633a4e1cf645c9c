package dev.thaw.storage.table.catalog;

import dev.thaw.storage.failure.UnusableTableException;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.util.LocationUtil;

/** Creates tables and namespaces that another process may be creating at the same time. */
public final class TableCreator {
  private TableCreator() {}

  public static void createIfMissing(
      Catalog catalog, TableIdentifier id, Catalog.TableBuilder table) {
    createIfMissing(catalog, id, () -> createAtOnce(catalog, id, table));
  }

  public static void createIfMissing(Catalog catalog, TableIdentifier id, Runnable create) {
    if (!catalog.tableExists(id)) {
      if (catalog instanceof SupportsNamespaces namespaces) {
        createNamespaceIfMissing(namespaces, id.namespace());
      }
      unlessRaced(create, () -> catalog.tableExists(id));
    }
  }

  public static void createNamespaceIfMissing(SupportsNamespaces catalog, Namespace namespace) {
    if (!catalog.namespaceExists(namespace)) {
      unlessRaced(
          () -> catalog.createNamespace(namespace), () -> catalog.namespaceExists(namespace));
    }
  }

  /** Glue's REST endpoint chooses no location, and S3 Tables takes none. */
  public static void createAtOnce(Catalog catalog, TableIdentifier id, Catalog.TableBuilder table) {
    try {
      table.create();
    } catch (BadRequestException refusal) {
      if (!(catalog instanceof SupportsNamespaces namespaces)
          || !String.valueOf(refusal.getMessage()).toLowerCase(Locale.ROOT).contains("location")) {
        throw refusal;
      }
      String folder = namespaces.loadNamespaceMetadata(id.namespace()).get("location");
      if (folder == null || folder.isEmpty()) {
        throw new UnusableTableException(
            "the catalog chooses no location for table %s (%s). Give namespace %s a location"
                .formatted(id, refusal.getMessage(), id.namespace()));
      }
      table.withLocation(LocationUtil.stripTrailingSlash(folder) + "/" + id.name()).create();
    }
  }

  public static void unlessRaced(Runnable step, BooleanSupplier isDone) {
    try {
      step.run();
    } catch (RuntimeException e) {
      if (!isDone.getAsBoolean()) {
        throw e;
      }
    }
  }
}
