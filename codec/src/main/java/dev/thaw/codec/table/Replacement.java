package dev.thaw.codec.table;

import java.util.List;

/**
 * A new column that is to take the name of an older one, once every row has it.
 *
 * @param column its field id
 * @param replaces the ids of the fields whose values it holds
 * @param drops those of them that go when it takes the name
 * @param since the table's sequence number when it was added
 * @param filled the sequence number of the snapshot with which it took the name, or 0
 */
public record Replacement(
    int column, String name, List<Integer> replaces, List<Integer> drops, long since, long filled) {
  public boolean pending() {
    return filled == 0;
  }
}
