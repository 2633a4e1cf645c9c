package dev.thaw.storage.sql.settings;

import dev.thaw.storage.failure.UnusableTableException;

/** The most records and bytes that one load of a view may take from hot files. */
public record HotLimits(long records, long bytes) {
  public static final HotLimits DEFAULTS = new HotLimits(5_000_000, 2L << 30);

  public void require(long neededRecords, long neededBytes) {
    if (neededRecords > records) {
      throw tooLarge("%d records".formatted(records), "sql.max-hot-records");
    } else if (neededBytes > bytes) {
      throw tooLarge("%d bytes of Parquet".formatted(bytes), "sql.max-hot-size");
    }
  }

  private static UnusableTableException tooLarge(String limit, String key) {
    return new UnusableTableException(
        "it needs more than %s from Kafka. Archive the topic sooner, query coldset, or raise `%s`"
            .formatted(limit, key));
  }
}
