package dev.thaw.storage.sql.settings;

import java.time.Duration;
import java.util.Optional;

/**
 * The config of the SQL views.
 *
 * @param scratch the parent of the scratch folder
 * @param keep the least time that a loaded table's scratch files stay
 */
public record SqlSettings(Optional<String> scratch, Duration keep, HotLimits limits) {
  public static final Duration DEFAULT_KEEP = Duration.ofHours(1);
}
