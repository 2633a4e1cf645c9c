package dev.thaw.storage.contents;

import dev.thaw.storage.layout.LayoutSettings;
import dev.thaw.storage.rebuild.RebuildSettings;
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
