package dev.thaw.storage.replay.load;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * What a table has now that its topic of changes cannot show.
 *
 * @param duplicateKeys the keys that have more than one row
 * @param keyless the rows whose key is null or cannot be encoded
 * @param unencodable the keys whose row cannot be encoded
 * @param cause why the last of those could not be. It never quotes the data.
 */
public record BadRows(long duplicateKeys, long keyless, long unencodable, String cause) {
  public static final BadRows NONE = new BadRows(0, 0, 0, "");

  public long total() {
    return duplicateKeys + keyless + unencodable;
  }

  public List<String> warnings() {
    List<String> lines = new ArrayList<>();
    if (duplicateKeys > 0) {
      lines.add("duplicate keys, of which only the newest row is served: " + count(duplicateKeys));
    }
    if (keyless > 0) {
      lines.add(
          "rows whose key is null or cannot be encoded, which are not served: " + count(keyless));
    }
    if (unencodable > 0) {
      lines.add(
          "rows that cannot be encoded, whose keys have a tombstone instead: %s. The last cause: %s"
              .formatted(count(unencodable), cause));
    }
    return lines;
  }

  private static String count(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }
}
