package dev.thaw.storage.table.layout;

import dev.thaw.storage.failure.UnusableTableException;
import org.apache.iceberg.Table;

/**
 * Says which releases can use an archive. A table gets the lowest version that can hold its rows,
 * so that older releases can use it for as long as possible.
 */
public final class LayoutVersion {
  public static final String PROPERTY = "thaw.layout-version";

  public static final String FIRST = "1";

  /** Headers have {@link ThawLayout#HEADER_KEY_BYTES}. */
  public static final String WITH_KEY_BYTES = "2";

  private LayoutVersion() {}

  static void requireKnown(Table table, String version) {
    if (!version.equals(FIRST) && !version.equals(WITH_KEY_BYTES)) {
      throw new UnusableTableException(
          "table %s has layout version %s, and this Thaw knows only %s and %s. Upgrade Thaw"
              .formatted(table.name(), version, FIRST, WITH_KEY_BYTES));
    }
  }
}
