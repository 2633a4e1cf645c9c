package dev.thaw.proxy.config;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.storage.archive.ArchiveSettings;
import dev.thaw.storage.layout.LayoutSettings;
import dev.thaw.storage.maintain.MaintenanceSettings;
import dev.thaw.storage.rebuild.RebuildSettings;
import dev.thaw.storage.tabletopic.TableTopicSettings;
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
