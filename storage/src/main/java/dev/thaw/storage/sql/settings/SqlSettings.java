package dev.thaw.storage.sql.settings;

import java.time.Duration;
import java.util.Optional;

/**
 * What the views may use.
 *
 * @param scratch the folder in which the scratch folder lies
 * @param keep how long a loaded table's scratch files stay, at least
 */
public record SqlSettings(Optional<String> scratch, Duration keep, HotLimits limits) {
  public static final Duration DEFAULT_KEEP = Duration.ofHours(1);
}
