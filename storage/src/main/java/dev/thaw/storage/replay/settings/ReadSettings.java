package dev.thaw.storage.replay.settings;

import dev.thaw.storage.table.layout.LayoutSettings;
import java.util.Optional;

/**
 * What the config says about reading a topic from its table.
 *
 * @param needsTopicColumn whether the table may hold other topics, so that its rows must say which
 *     is theirs
 */
public record ReadSettings(
    LayoutSettings layout, Optional<RebuildSettings> rebuild, boolean needsTopicColumn) {
  public static final ReadSettings DEFAULTS =
      new ReadSettings(LayoutSettings.DETECT, Optional.empty(), false);
}
