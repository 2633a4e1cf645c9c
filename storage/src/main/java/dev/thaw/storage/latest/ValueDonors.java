package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds the earlier row that has each value that Debezium left out of a change. That is the key's
 * newest earlier change with the value, or else the key's row in the table. A change that gave its
 * row another key gets its values from the former key, and passes them on.
 */
final class ValueDonors implements AutoCloseable {
  /** A stored row that has a wanted value. It is one of the latest rows, or of the archive. */
  record Donor(long place, boolean isLatestRow) {}

  /** These say what has been found for a want. */
  private static final long NOTHING = 0;

  private static final long CHANGE = 1;
  private static final long CHANGE_OF_KEY = 2;
  private static final long LATEST_ROW = 3;

  private static final int COLUMN = 0;
  private static final int FOUND = 1;
  private static final int DONOR = 2;
  private static final int WANTED_AT = 3;
  private static final int FOUND_AT = WANTED_AT + ChangeOrder.FIELDS;
  private static final int IS_OF_FORMER_KEY = FOUND_AT + ChangeOrder.FIELDS;

  /** The wants of one key have its digest, plus 0, 1, 2 and so on in the low half. */
  private final DigestMap wants = new DigestMap(IS_OF_FORMER_KEY + 1);

  /**
   * From a wanting row's place and column, to the two halves of the wanted key and the want's
   * number.
   */
  private final DigestMap byRow = new DigestMap(3);

  /** Notes the values that a change lacks, unless they are noted already. */
  void want(Change change) {
    Digest key = requireNonNull(change.formerKey() != null ? change.formerKey() : change.key());
    UnavailableColumns.bits(change.unavailable())
        .filter(column -> byRow.find(cell(change.place(), column)) == DigestMap.ABSENT)
        .forEach(column -> want(change, key, column));
  }

  /** Considers a change as the donor for every want of its key. */
  void offer(Change change) {
    if (change.kind() != Change.Kind.ROW) {
      return;
    }
    Digest key = requireNonNull(change.key());
    long slot;
    for (int n = 0; (slot = wants.find(nth(key, n))) != DigestMap.ABSENT; n++) {
      boolean lacksIt = (change.unavailable() >>> wants.get(slot, COLUMN) & 1) != 0;
      if ((!lacksIt || change.formerKey() != null)
          && ChangeOrder.in(wants, slot, WANTED_AT).isAfter(change.order())
          && (found(slot) == NOTHING
              || change.order().isAfter(ChangeOrder.in(wants, slot, FOUND_AT)))) {
        give(slot, lacksIt ? CHANGE_OF_KEY : CHANGE, change.place(), change.order());
      }
    }
  }

  /**
   * Gives the wants that no change has met to their keys' rows. Returns whether a former key is
   * left without one, as when an earlier round has applied its removal.
   */
  boolean offerRows(RowLocator index) {
    boolean[] lacksFormerKey = {false};
    byRow.forEachSlot(
        cell -> {
          long slot = wantOf(cell);
          RowLocator.Row row = found(slot) == NOTHING ? index.find(keyOf(cell)) : null;
          if (row != null) {
            give(slot, LATEST_ROW, row.place(), row.order());
          }
          lacksFormerKey[0] |= found(slot) == NOTHING && wants.get(slot, IS_OF_FORMER_KEY) != 0;
        });
    return lacksFormerKey[0];
  }

  /** Follows changes of key back to a row that has the value. */
  @Nullable Donor donor(long place, int column) {
    long wanting = place;
    // Timestamps that run backwards could make a circle.
    for (long hops = 0; hops <= byRow.size(); hops++) {
      long cell = byRow.find(cell(wanting, column));
      long found = cell == DigestMap.ABSENT ? NOTHING : found(wantOf(cell));
      if (found == NOTHING) {
        break;
      }
      wanting = wants.get(wantOf(cell), DONOR);
      if (found != CHANGE_OF_KEY) {
        return new Donor(wanting, found == LATEST_ROW);
      }
    }
    return null;
  }

  @Override
  public void close() {
    wants.close();
    byRow.close();
  }

  private void want(Change change, Digest key, int column) {
    int n = 0;
    while (wants.find(nth(key, n)) != DigestMap.ABSENT) {
      n++;
    }
    long slot = wants.add(nth(key, n));
    wants.set(slot, COLUMN, column);
    wants.set(slot, IS_OF_FORMER_KEY, change.formerKey() == null ? 0 : 1);
    change.order().store(wants, slot, WANTED_AT);
    long cell = byRow.add(cell(change.place(), column));
    byRow.set(cell, 0, key.high());
    byRow.set(cell, 1, key.low());
    byRow.set(cell, 2, n);
  }

  private void give(long slot, long found, long place, ChangeOrder order) {
    wants.set(slot, FOUND, found);
    wants.set(slot, DONOR, place);
    order.store(wants, slot, FOUND_AT);
  }

  private long found(long slot) {
    return wants.get(slot, FOUND);
  }

  private Digest keyOf(long cell) {
    return new Digest(byRow.get(cell, 0), byRow.get(cell, 1));
  }

  private long wantOf(long cell) {
    return wants.find(nth(keyOf(cell), (int) byRow.get(cell, 2)));
  }

  private static Digest nth(Digest key, int n) {
    return new Digest(key.high(), key.low() + n);
  }

  private static Digest cell(long place, int column) {
    return new Digest(place, column + 1L);
  }
}
