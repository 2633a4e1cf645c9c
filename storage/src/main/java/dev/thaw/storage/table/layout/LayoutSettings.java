package dev.thaw.storage.table.layout;

import java.util.Map;
import java.util.Optional;

/**
 * What the config says about a table's layout.
 *
 * @param writer the name of one of the {@link KnownLayouts}
 * @param columns dotted paths. If they include the offset, they are the whole layout. Otherwise
 *     they amend the detected one.
 * @param topicName the value in the topic column, if it is not the topic's own name
 */
public record LayoutSettings(
    Optional<String> writer, Map<KafkaColumn, String> columns, Optional<String> topicName) {
  public static final LayoutSettings DETECT =
      new LayoutSettings(Optional.empty(), Map.of(), Optional.empty());
}
