package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.latest.Change.Kind;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The newest change of each key among some records, in whatever order those come. */
final class NewestChanges implements AutoCloseable {
  private static final int PLACE = 0;
  private static final int UNAVAILABLE = 1;
  private static final int RECORD_KEY = 2;
  private static final int ORDER = 3;

  /** A removal has this in place of a row. */
  private static final long NO_ROW = -1;

  private final DigestMap byKey = new DigestMap(ORDER + ChangeOrder.FIELDS);
  private final DigestMap removedRecordKeys = new DigestMap(ChangeOrder.FIELDS);
  private @Nullable ChangeOrder truncation;
  private boolean crossesPartitions;

  void add(Change change) {
    ChangeOrder order = change.order();
    if (change.kind() == Kind.TRUNCATION) {
      truncation = later(truncation, order);
    } else if (change.kind() == Kind.RECORD_KEY_REMOVAL) {
      slotIfNewest(removedRecordKeys, removal(change.recordKey(), change.key()), order, 0);
    } else {
      long slot = slotIfNewest(byKey, requireNonNull(change.key()), order, ORDER);
      if (slot != DigestMap.ABSENT) {
        byKey.set(slot, PLACE, change.kind() == Kind.ROW ? change.place() : NO_ROW);
        byKey.set(slot, UNAVAILABLE, change.unavailable());
        byKey.set(slot, RECORD_KEY, change.recordKey());
      }
    }
    crossesPartitions |= change.formerKey() != null;
  }

  static ChangeOrder later(@Nullable ChangeOrder one, ChangeOrder other) {
    return one == null || other.isAfter(one) ? other : one;
  }

  long keys() {
    return byKey.size();
  }

  @Nullable ChangeOrder truncation() {
    return truncation;
  }

  /** Whether some change removes rows that it does not name by their keys. */
  boolean removesUnnamedRows() {
    return truncation != null || removedRecordKeys.size() > 0;
  }

  /** Whether a change in one partition depends on, or competes with, one in another. */
  boolean crossesPartitions() {
    return crossesPartitions;
  }

  /** Whether a removal by that record key follows the row. */
  boolean removesRecordKey(long recordKey, Digest key, ChangeOrder row) {
    return recordKey != 0
        && Stream.of(removal(recordKey, null), removal(recordKey, key))
            .mapToLong(removedRecordKeys::find)
            .anyMatch(
                slot ->
                    slot != DigestMap.ABSENT
                        && ChangeOrder.in(removedRecordKeys, slot, 0).isAfter(row));
  }

  private static Digest removal(long recordKey, @Nullable Digest key) {
    return key == null ? new Digest(recordKey, 1) : new Digest(recordKey ^ key.high(), key.low());
  }

  /** Passes on each key's newest change, without its former key. */
  void forEach(Consumer<Change> action) {
    byKey.forEachSlot(slot -> action.accept(get(slot)));
  }

  private Change get(long slot) {
    long place = byKey.get(slot, PLACE);
    return new Change(
        place == NO_ROW ? Kind.REMOVAL : Kind.ROW,
        byKey.key(slot),
        ChangeOrder.in(byKey, slot, ORDER),
        place,
        byKey.get(slot, RECORD_KEY),
        byKey.get(slot, UNAVAILABLE),
        null);
  }

  @Override
  public void close() {
    byKey.close();
    removedRecordKeys.close();
  }

  private long slotIfNewest(DigestMap map, Digest key, ChangeOrder order, int orderField) {
    long before = map.size();
    long slot = map.add(key);
    if (map.size() == before) {
      ChangeOrder known = ChangeOrder.in(map, slot, orderField);
      crossesPartitions |= known.partition() != order.partition();
      if (!order.isAfter(known)) {
        return DigestMap.ABSENT;
      }
    }
    order.store(map, slot, orderField);
    return slot;
  }
}
