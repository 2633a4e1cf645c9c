package dev.thaw.storage.latest;

import java.util.List;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * A topic's {@code latest:} key.
 *
 * @param table the real table with the latest rows
 * @param key the columns that identify a row, or none if the record's key does
 */
public record LatestSettings(TableIdentifier table, List<String> key) {
  private static final String NAMESPACE = "latest";

  /**
   * The table has its archive's name. Its namespace follows the archive's, so that deployments
   * which share a catalog stay apart.
   */
  public static LatestSettings of(TableIdentifier archive, List<String> key) {
    String[] levels = archive.namespace().levels().clone();
    String last = levels[levels.length - 1];
    levels[levels.length - 1] = last.equals("coldset") ? NAMESPACE : last + "_" + NAMESPACE;
    return new LatestSettings(TableIdentifier.of(Namespace.of(levels), archive.name()), key);
  }
}
