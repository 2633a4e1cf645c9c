package dev.thaw.storage.table.layout;

import dev.thaw.storage.failure.UnusableTableException;
import org.apache.iceberg.Table;

/**
 * Which releases can use one of Thaw's tables. A table has the lowest version that holds its rows,
 * so that it stays open to older releases for as long as it can.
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
