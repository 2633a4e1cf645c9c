package dev.thaw.storage.table.layout;

import java.util.Map;
import java.util.Optional;

/**
 * What the config says about a table's layout.
 *
 * @param writer the name of one of the {@link KnownLayouts}
 * @param columns dotted paths. With an offset they are the whole layout, and without they amend the
 *     one that is detected.
 * @param topicName what the topic column says, if not the topic's own name
 */
public record LayoutSettings(
    Optional<String> writer, Map<KafkaColumn, String> columns, Optional<String> topicName) {
  public static final LayoutSettings DETECT =
      new LayoutSettings(Optional.empty(), Map.of(), Optional.empty());
}
