package dev.thaw.app.doctor;

import static java.util.stream.Collectors.toSet;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.http.HttpServer;
import dev.thaw.app.server.SqlViews;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.inspect.StorageProbe;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;

/** Checks that engines can reach the SQL catalog, and that scratch files can be written. */
record SqlCheck(ThawConfig config, DoctorReport report) {
  void run(Optional<Catalog> catalog) {
    Optional<String> closed = config.authenticator().closedBecause();
    if (closed.isPresent()) {
      report.note("the catalog is off: %s", closed.get());
    } else {
      report.ok(
          "the catalog is at %s%s, %s",
          config.http().url(), HttpServer.CATALOG_PATH, config.authenticator());
      scratch();
    }
    catalog.ifPresent(this::tables);
  }

  /** A problem is only a warning, since Kafka consumers need no scratch files. */
  private void scratch() {
    try (ScratchFolder scratch = SqlViews.sharedScratch(config)) {
      report.ok(
          "scratch files can be written in %s",
          StorageProbe.write(scratch.io(), scratch.location("")));
    } catch (RuntimeException e) {
      report.warn(
          "hotset and merged cannot be served: %s. Set `sql.scratch`, or `sql: false`",
          ErrorCauses.describe(e));
    }
  }

  /** Skips the tables of topics, which have their own sections in the report. */
  private void tables(Catalog catalog) {
    Set<TableIdentifier> ofTopics =
        config.topics().named().stream().map(ServedTopic::table).collect(toSet());
    new TreeMap<>(config.listing().named())
        .values().stream()
            .flatMap(view -> view.table().stream())
            .filter(table -> !ofTopics.contains(table))
            .forEach(table -> report.run(() -> table(catalog, table)));
  }

  private void table(Catalog catalog, TableIdentifier table) {
    if (catalog.tableExists(table)) {
      report.ok("table %s exists", table);
    } else {
      report.fail("table %s does not exist. Correct `tables:`", table);
    }
  }
}
