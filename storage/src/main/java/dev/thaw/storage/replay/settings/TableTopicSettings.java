package dev.thaw.storage.replay.settings;

import java.util.Optional;
import java.util.OptionalInt;
import org.apache.iceberg.catalog.Namespace;

/**
 * What the config says about a topic with {@code source: table}.
 *
 * @param offsets absent for the best that the table offers at first use
 * @param ledgers where the topic's ledger is kept
 */
public record TableTopicSettings(
    OptionalInt partitions,
    Optional<OffsetSource> offsets,
    Optional<AsOf> asOf,
    Namespace ledgers,
    Optional<ChangeSettings> changes) {
  /** Describes a topic that serves the table's rows, and not its changes. */
  public TableTopicSettings(
      OptionalInt partitions,
      Optional<OffsetSource> offsets,
      Optional<AsOf> asOf,
      Namespace ledgers) {
    this(partitions, offsets, asOf, ledgers, Optional.empty());
  }
}
