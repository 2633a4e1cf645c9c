package dev.thaw.app.config;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.layout.LayoutSettings;
import java.time.Duration;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * What one entry of {@code topics:} says about the topics that it matches.
 *
 * @param hasHistory false for {@code source: kafka}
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
    ColumnSettings columns,
    boolean includeCompacted,
    SqlRule sql) {
  Optional<Duration> eraseWithin() {
    return archive.flatMap(ArchiveSettings::maintenance).map(MaintenanceSettings::eraseWithin);
  }
}
