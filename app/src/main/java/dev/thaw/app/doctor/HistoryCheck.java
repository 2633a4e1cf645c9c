package dev.thaw.app.doctor;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.ReaderPool;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.replay.ClaimCheck;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.ConfiguredTable;
import dev.thaw.storage.safety.tombstones.CompactedPartition;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.catalog.Catalog;

/** Checks that Thaw can write claims, and that the config still serves all claimed history. */
record HistoryCheck(ThawConfig config, ClaimCheck check, DoctorReport report) {

  /** Thaw serves and archives without claims, so lack of access fails only if the config trims. */
  void access(Set<String> existing) {
    try {
      check.claims().requireWritable();
      report.ok("Thaw can note in topic %s which topics have history", ClaimLog.TOPIC);
    } catch (RuntimeException e) {
      if (config.topics().archived(existing).stream()
          .anyMatch(topic -> topic.settings().trim().isPresent())) {
        report.fail("nothing can be trimmed: %s", ErrorCauses.describe(e));
      } else {
        report.warn(
            "Thaw will not notice when a config or catalog loses a topic's history: %s",
            ErrorCauses.describe(e));
      }
    }
  }

  void listed(ServedTopic topic) {
    check.fault(topic.name(), topic.tables()).ifPresent(fault -> report.fail("%s", fault));
  }

  /** Checks whether the topic's table, followed by Kafka's log, would bring deleted keys back. */
  void deletedKeys(ServedTopic topic, TopicIdentity live, Catalog catalog) {
    // The other checks have already reported a topic or a table that cannot be loaded.
    if (check.loaded(live, topic.tables()).current().filter(ConfiguredTable::isArchive).isEmpty()) {
      return;
    }
    try (ReaderPool readers =
        new ReaderPool(() -> new TopicReader(config.kafka().clientProperties()))) {
      for (CompactedPartition log :
          CompactedPartition.atRisk(
              KafkaTopic.describe(check.admin(), topic.name()), catalog.loadTable(topic.table()))) {
        readers.with(log::revivedKeys).ifPresent(notice -> report.fail("%s", notice));
      }
    } catch (RuntimeException e) {
      report.warn("cannot look for deleted keys that would come back: %s", ErrorCauses.describe(e));
    }
  }

  /** Another deployment's topic is not a fault here, but consumers here wait for it too. */
  void unlisted() {
    for (String topic : check.claims().topics()) {
      if (config.topics().served(topic).isEmpty()) {
        check.fault(topic, List.of()).ifPresent(fault -> unlisted(topic, fault));
      }
    }
  }

  private void unlisted(String topic, String fault) {
    report.heading("Topic " + topic);
    if (!check.claims().of(topic).own().isEmpty()) {
      report.fail("%s", fault);
    } else {
      report.note(
          "another deployment has its history, so consumers that need it wait here: %s", fault);
    }
  }
}
