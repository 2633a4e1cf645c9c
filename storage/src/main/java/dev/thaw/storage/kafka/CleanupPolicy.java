package dev.thaw.storage.kafka;

import java.time.Duration;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.TopicConfig;

/**
 * How Kafka itself removes a topic's records.
 *
 * @param retentionMs negative for no limit, as is {@code retentionBytes}
 */
public record CleanupPolicy(
    boolean compacts,
    boolean deletes,
    long retentionMs,
    long retentionBytes,
    Duration tombstoneLife) {
  static final CleanupPolicy NONE = new CleanupPolicy(false, false, -1, -1, Duration.ZERO);

  public static CleanupPolicy of(Config config) {
    String policy = config.get(TopicConfig.CLEANUP_POLICY_CONFIG).value();
    return new CleanupPolicy(
        policy.contains(TopicConfig.CLEANUP_POLICY_COMPACT),
        policy.contains(TopicConfig.CLEANUP_POLICY_DELETE),
        number(config, TopicConfig.RETENTION_MS_CONFIG, -1),
        number(config, TopicConfig.RETENTION_BYTES_CONFIG, -1),
        Duration.ofMillis(
            number(config, TopicConfig.DELETE_RETENTION_MS_CONFIG, Duration.ofDays(1).toMillis())));
  }

  public boolean compactsAndDeletes() {
    return compacts && deletes;
  }

  /** Some managed brokers leave out the settings that they do not have. */
  private static long number(Config config, String key, long fallback) {
    ConfigEntry entry = config.get(key);
    return entry == null || entry.value() == null
        ? fallback
        : Long.parseLong(entry.value().strip());
  }
}
