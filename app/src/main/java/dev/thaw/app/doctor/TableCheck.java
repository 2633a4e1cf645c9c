package dev.thaw.app.doctor;

import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.inspect.ReadPaths;
import dev.thaw.storage.inspect.StorageProbe;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.load.ReplayFidelity;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.catalog.Catalog;

/** Loads a topic's tables as a replay would, and says how good and how fast that replay will be. */
record TableCheck(
    CatalogSettings settings,
    Catalog catalog,
    ReplayService history,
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
            table.id(), topic.isTableTopic() ? "" : ", or add `archive:`");
      }
      return;
    }
    if (archived) {
      TopicIdentity.of(catalog.loadTable(table.id()));
    }
    ReplaySnapshot view = history.track(table).refresh().join().orElseThrow();
    live.ifPresent(view::requireTopic);
    ReplayFidelity profile = view.contents().profile();
    report.ok("table %s, layout: %s", table.id(), profile.layout());
    fidelity(profile);
    if (view.contents().coverage().isEmpty()) {
      report.warn(
          "it has no rows of this topic. If its topic column has another name, set"
              + " `layout.topic-name`");
    }
    readFirstRecord(view);
    speed(profile, ReadPaths.of(view.contents()));
  }

  private void fidelity(ReplayFidelity profile) {
    if (profile.exact()) {
      report.ok("replay is exact");
    } else if (profile.losses().isEmpty()) {
      report.note("replay is not exact: records are made from columns");
    } else {
      report.warn("replay is not exact: it lacks %s", String.join(", ", profile.losses()));
    }
    profile.notes().forEach(note -> report.note("%s", note));
    if (!profile.exact() && topic.policy().watermark() == ServedTopic.Watermark.ARCHIVE_END) {
      report.note(
          "`watermark: archive-end` does not apply to it: the broker's exact records come first");
    }
    if (profile.unplaced() > 0) {
      report.warn(
          "rows without a partition or an offset, which are not served: %,d", profile.unplaced());
    }
  }

  private void readFirstRecord(ReplaySnapshot view) {
    new TreeMap<>(view.contents().coverage())
        .entrySet().stream()
            .filter(partition -> partition.getValue().start() < partition.getValue().end())
            .findFirst()
            .ifPresent(
                partition -> {
                  view.read(
                          partition.getKey(),
                          partition.getValue().start(),
                          partition.getValue().end(),
                          1)
                      .join()
                      .batches()
                      .release();
                  report.ok("its first records can be read");
                });
  }

  private void speed(ReplayFidelity profile, ReadPaths paths) {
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
    if (profile.filesSurveyed() > 0) {
      report.note(
          "each start reads the offset columns of files whose statistics do not tell their offsets."
              + " Files: %,d.%s",
          profile.filesSurveyed(),
          profile.layout().equals("none")
              ? ""
              : " To be faster: partition the table by Kafka partition, and by topic if it has that"
                  + " column");
    }
  }
}
