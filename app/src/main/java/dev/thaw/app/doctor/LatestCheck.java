package dev.thaw.app.doctor;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.inspect.LatestStatus;
import org.apache.iceberg.catalog.Catalog;

/** Checks that a topic's latest rows can be kept, and reports the records that they lack. */
record LatestCheck(ThawConfig config, DoctorReport report) {
  void run(ArchivedTopic topic, Catalog catalog) {
    LatestStatus status = LatestStatus.of(catalog, topic, new SchemaRegistry(config.registry()));
    if (status.fault().isPresent()) {
      report.fail("%s", status.fault().get());
    } else if (status.isBuilt()) {
      report.ok("its latest rows are in table %s", status.table());
    } else {
      report.ok("archiving builds table %s with its latest rows", status.table());
    }
    status.notices().forEach(notice -> report.warn("%s", notice));
  }
}
