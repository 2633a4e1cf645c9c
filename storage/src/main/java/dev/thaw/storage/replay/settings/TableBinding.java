package dev.thaw.storage.replay.settings;

import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * A table, and how one topic is read from it.
 *
 * @param tableTopic present if the table is all the data that the topic has
 */
public record TableBinding(
    String topic,
    TableIdentifier id,
    ReadSettings settings,
    Optional<TableTopicSettings> tableTopic) {
  /** Binds a table that needs no settings, such as an archive. */
  public static TableBinding of(String topic, TableIdentifier id) {
    return new TableBinding(topic, id, ReadSettings.DEFAULTS, Optional.empty());
  }

  /**
   * Whether Kafka has only an empty stand-in for the topic, so that it has no log and no claims.
   */
  public boolean hasStandIn() {
    return tableTopic.isPresent();
  }

  /** Whether the topic is the table's changes, and so has keys and tombstones. */
  public boolean hasChanges() {
    return tableTopic.flatMap(TableTopicSettings::changes).isPresent();
  }
}
