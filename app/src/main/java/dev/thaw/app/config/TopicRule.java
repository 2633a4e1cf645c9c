package dev.thaw.app.config;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.format.SchemaHints;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.latest.LatestSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.layout.LayoutSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * What one entry of {@code topics:} says about the topics that it matches.
 *
 * @param hasHistory false for {@code source: kafka}, and for a filtered topic
 * @param latestKey present with {@code latest}. No column means the key of the record
 */
public record TopicRule(
    boolean hasHistory,
    Optional<TableIdentifier> table,
    Optional<TableIdentifier> earlierTable,
    LayoutSettings layout,
    Optional<RebuildSettings> rebuild,
    Optional<TableTopicSettings> tableTopic,
    ServedTopic.Policy policy,
    Optional<ArchiveSettings> archive,
    Optional<List<String>> latestKey,
    ColumnSettings columns,
    boolean includeCompacted,
    SqlRule sql) {
  Optional<LatestSettings> latest(TableIdentifier archiveTable) {
    return latestKey.map(key -> LatestSettings.of(archiveTable, key));
  }

  Optional<Duration> eraseWithin() {
    return archive.flatMap(ArchiveSettings::maintenance).map(MaintenanceSettings::eraseWithin);
  }

  /** A table whose records are rebuilt in some format was written from that format. */
  ColumnSettings formats() {
    if (archive().isPresent() || rebuild().isEmpty()) {
      return columns();
    }
    RebuildSettings rebuild = rebuild().get();
    return new ColumnSettings(
        orRebuilt(columns().key(), rebuild.key()),
        orRebuilt(columns().value(), rebuild.value()),
        columns().columns());
  }

  private static PayloadSettings orRebuilt(
      PayloadSettings given, Optional<RebuildSettings.PayloadRule> rebuilt) {
    RebuildSettings.PayloadRule part = rebuilt.orElse(null);
    if (given.isTyped() || part == null || !part.prefix() || part.format().isEmpty()) {
      return given;
    }
    SchemaHints hints = new SchemaHints(Map.of(), part.subject(), part.message(), true);
    return new PayloadSettings(part.format().get(), Optional.empty(), Optional.empty(), hints);
  }
}
