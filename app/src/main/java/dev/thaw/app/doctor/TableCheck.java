package dev.thaw.app.doctor;

import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.inspect.ReadPaths;
import dev.thaw.storage.inspect.StorageProbe;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.load.ReplayFidelity;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.catalog.Catalog;

/** Loads a topic's tables as a replay would, and says how good and how fast that replay will be. */
record TableCheck(
    CatalogSettings settings,
    Catalog catalog,
    ReplayService replay,
    DoctorReport report,
    ServedTopic topic) {

  void run(Optional<TopicIdentity> live, boolean archived) {
    if (archived) {
      report.run(
          () ->
              StorageProbe.write(catalog, settings, topic.table())
                  .ifPresentOrElse(
                      folder -> report.ok("%s can be written", folder),
                      () ->
                          report.note(
                              "storage was not tried: the catalog says where it is only once there"
                                  + " is a table")));
    }
    for (TableBinding table : topic.tables()) {
      report.run(() -> examine(table, live, archived && table.equals(topic.source())));
    }
  }

  private void examine(TableBinding table, Optional<TopicIdentity> live, boolean archived) {
    if (!catalog.tableExists(table.id())) {
      if (archived || !topic.named()) {
        report.note(
            "table %s does not exist yet%s",
            table.id(), archived ? ". Archiving creates it" : ", so the topic has no history");
      } else {
        report.fail(
            "table %s does not exist. Correct `table:`%s",
            table.id(), topic.hasStandIn() ? "" : ", or add `archive:`");
      }
      return;
    }
    if (archived) {
      TopicIdentity.of(catalog.loadTable(table.id()));
    }
    ReplaySnapshot snapshot = replay.track(table).refresh().join().orElseThrow();
    live.ifPresent(snapshot::requireTopic);
    ReplayFidelity fidelity = snapshot.contents().fidelity();
    report.ok("table %s, layout: %s", table.id(), fidelity.layout());
    reportFidelity(fidelity);
    if (snapshot.contents().coverage().isEmpty()) {
      report.warn(
          "it has no rows of this topic. If its topic column has another name, set"
              + " `layout.topic-name`");
    }
    readFirstRecord(snapshot);
    reportSpeed(fidelity, ReadPaths.of(snapshot.contents()));
  }

  private void reportFidelity(ReplayFidelity fidelity) {
    if (fidelity.exact()) {
      report.ok("replay is exact");
    } else if (fidelity.losses().isEmpty()) {
      report.note("replay is not exact: records are made from columns");
    } else {
      report.warn("replay is not exact: it lacks %s", String.join(", ", fidelity.losses()));
    }
    fidelity.notes().forEach(note -> report.note("%s", note));
    if (!fidelity.exact() && topic.policy().watermark() == ServedTopic.Watermark.ARCHIVE_END) {
      report.note(
          "`watermark: archive-end` does not apply to it: the broker's exact records come first");
    }
    fidelity.badRows().ifPresent(bad -> bad.warnings().forEach(line -> report.warn("%s", line)));
    if (fidelity.unplaced() > 0) {
      report.warn(
          "rows without a partition or an offset, which are not served: %,d", fidelity.unplaced());
    }
  }

  private void readFirstRecord(ReplaySnapshot snapshot) {
    for (Map.Entry<Integer, OffsetCoverage> partition :
        new TreeMap<>(snapshot.contents().coverage()).entrySet()) {
      OffsetCoverage offsets = partition.getValue();
      if (offsets.start() < offsets.end()) {
        snapshot
            .read(partition.getKey(), offsets.start(), offsets.end(), 1)
            .join()
            .batches()
            .release();
        report.ok("its first records can be read");
        return;
      }
    }
  }

  private void reportSpeed(ReplayFidelity fidelity, ReadPaths paths) {
    if (paths.tuned() > 0) {
      report.ok("read path: tuned. Files: %,d", paths.tuned());
    }
    paths
        .sorted()
        .forEach(
            (reason, files) ->
                report.note(
                    "read path: generic, because %s. Files: %,d. To be faster: %s",
                    reason.cause, files, reason.remedy));
    if (fidelity.filesScanned() > 0) {
      report.note(
          "replay reads, once, the offset columns of files whose statistics do not tell their"
              + " offsets. Files: %,d.%s",
          fidelity.filesScanned(),
          fidelity.layout().equals("none")
              ? ""
              : " To be faster: partition the table by Kafka partition, and by topic if it has that"
                  + " column");
    }
  }
}
