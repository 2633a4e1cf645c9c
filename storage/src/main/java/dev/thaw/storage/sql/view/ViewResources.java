package dev.thaw.storage.sql.view;

import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.sql.hot.HotConsumerPool;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.settings.HotLimits;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.kafka.clients.admin.Admin;

/** The clients, threads and limits that the views of all names share. */
public record ViewResources(
    Admin admin,
    HotConsumerPool consumers,
    ClaimLog claims,
    Supplier<Catalog> catalog,
    SchemaRegistry registry,
    ScratchFolder scratch,
    HotLimits limits,
    Executor scanThreads) {

  ViewResources erasingWithin(Duration limit) {
    ScratchFolder folder = scratch.erasingWithin(limit);
    return new ViewResources(
        admin, consumers, claims, catalog, registry, folder, limits, scanThreads);
  }

  Optional<Table> table(TableIdentifier id) {
    try {
      // Iceberg would load "orders.files" as a metadata table.
      return Optional.of(catalog.get().loadTable(id)).filter(HasTableOperations.class::isInstance);
    } catch (NoSuchTableException e) {
      return Optional.empty();
    }
  }
}
