package dev.thaw.storage.archive.settings;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.latest.LatestSettings;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.admin.Admin;

/**
 * A topic that the config wants archived.
 *
 * @param earlierTable the table that has the offsets from before {@code table} begins
 * @param evenIfCompacted false where only a pattern matched it, without {@code include-compacted}
 */
public record ArchivedTopic(
    String name,
    TableIdentifier table,
    Optional<TableIdentifier> earlierTable,
    ArchiveSettings settings,
    ColumnSettings columns,
    boolean evenIfCompacted,
    Optional<LatestSettings> latest) {
  public static final String SKIPPED =
      "is skipped, because the topic is compacted and only a pattern matches it. List it by name,"
          + " or set `include-compacted: true`";

  /** Whether the topic is archived. If not, {@link #SKIPPED} says why. */
  public boolean isEligible(Admin admin) {
    return evenIfCompacted || isEligible(KafkaTopic.describe(admin, name));
  }

  public boolean isEligible(KafkaTopic topic) {
    return evenIfCompacted || !topic.cleanupPolicy().compacts();
  }
}
