package dev.thaw.storage.archive.commit;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.OffsetCoverage;
import java.util.Locale;
import org.apache.iceberg.Table;

/** The operator's answer, given as a table property, when a table lacks rows that it once had. */
public enum MissingRowsPolicy {
  UNDECIDED,
  /** The rows were deleted on purpose, or are given up. */
  ACCEPT,
  /** The rows are to be archived again from Kafka. */
  RESTORE;

  public static final String PROPERTY = OffsetCoverage.MISSING_ROWS_PROPERTY;

  public static MissingRowsPolicy of(Table table) {
    return switch (table.properties().getOrDefault(PROPERTY, "").strip().toLowerCase(Locale.ROOT)) {
      case "" -> UNDECIDED;
      case "accept" -> ACCEPT;
      case "restore" -> RESTORE;
      default ->
          throw new UnusableTableException(
              "the property %s of table %s must be `accept` or `restore`"
                  .formatted(PROPERTY, table.name()));
    };
  }
}
