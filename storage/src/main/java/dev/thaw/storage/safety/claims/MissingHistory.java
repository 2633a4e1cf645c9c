package dev.thaw.storage.safety.claims;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.Range;

/** Offsets that Kafka has lost, that a claimed table had, and that the config's tables lack. */
public record MissingHistory(HistoryClaim claim, int partition, Range offsets, Cause cause) {
  /** What has become of the claimed table. */
  public enum Cause {
    /** The config gives the topic no table that exists. */
    NO_TABLE,
    /** The config gives the topic other tables. */
    OTHER_TABLE,
    /** The table is there, but has less than it had. */
    OLDER_TABLE
  }

  public UnusableTableException refusal() {
    return new UnusableTableException(toString());
  }

  @Override
  public String toString() {
    String what =
        "Kafka no longer has offsets %s of partition %d, and their history is in table %s (UUID %s) of %s"
            .formatted(
                offsets, partition, claim.tableName(), claim.table(), claim.deployment().catalog());
    String wayOut =
        switch (cause) {
          case NO_TABLE ->
              "The config does not list the topic with that table, or the catalog has lost it. List"
                  + " the topic, mount or restore the catalog, or set `table:` to the table's new"
                  + " name";
          case OTHER_TABLE ->
              "The config gives the topic another table. Bring that one back, as `table:` or"
                  + " `earlier-table:`";
          case OLDER_TABLE ->
              "That table now ends before them. Was it rolled back, or the catalog restored from a"
                  + " backup? Make its newest snapshot or metadata file current again";
        };
    return "%s. %s. To give that history up, run `thaw forget %s`"
        .formatted(what, wayOut, claim.topic());
  }
}
