package dev.thaw.storage.sql;

import java.util.Map;
import java.util.Set;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;

/** Refuses every change. */
abstract class ReadOnlyCatalog implements Catalog, SupportsNamespaces {
  @Override
  public boolean dropTable(TableIdentifier id, boolean purge) {
    throw refused();
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    throw refused();
  }

  @Override
  public void createNamespace(Namespace namespace, Map<String, String> properties) {
    throw refused();
  }

  @Override
  public boolean dropNamespace(Namespace namespace) {
    throw refused();
  }

  @Override
  public boolean setProperties(Namespace namespace, Map<String, String> properties) {
    throw refused();
  }

  @Override
  public boolean removeProperties(Namespace namespace, Set<String> properties) {
    throw refused();
  }

  private static UnsupportedOperationException refused() {
    return new UnsupportedOperationException("this catalog is read-only");
  }
}
