package dev.thaw.storage.sql.settings;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.latest.LatestSettings;
import dev.thaw.storage.replay.settings.ReadSettings;
import java.time.Duration;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;

/** A name that SQL sees, and the topic, the table or both that it stands for. */
public record ViewDefinition(String name, Optional<Topic> topic, Optional<TableIdentifier> table) {
  /**
   * A topic that has records in Kafka.
   *
   * @param named whether the config names it. A missing table is then a fault, not "no history".
   * @param archived whether this config archives it, which proves that it has the table's format
   * @param earlierTable a table with its past, without which merged would be partial
   * @param skipsEarlierTable whether the config asks for merged without that table
   * @param eraseWithin how long its records may stay in scratch files after they have left Kafka
   */
  public record Topic(
      String name,
      boolean named,
      boolean archived,
      ReadSettings read,
      ColumnSettings columns,
      Optional<TableIdentifier> earlierTable,
      boolean skipsEarlierTable,
      Optional<Duration> eraseWithin,
      Optional<LatestSettings> latest) {}

  /** Only the topics that ask for it are in {@code latest}. */
  public boolean isIn(ViewKind view) {
    return view != ViewKind.LATEST || topic.flatMap(Topic::latest).isPresent();
  }

  public static ViewDefinition ofTable(String name, TableIdentifier table) {
    return new ViewDefinition(name, Optional.empty(), Optional.of(table));
  }
}
