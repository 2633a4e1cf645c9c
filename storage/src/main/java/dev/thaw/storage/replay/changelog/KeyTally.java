package dev.thaw.storage.replay.changelog;

import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one comparison has found out about the keys that it met. It need not fit in the heap. */
final class KeyTally implements AutoCloseable {
  /** Facts about a key. */
  enum Mark {
    /** A row like the one that was last sent has been removed. */
    LOST_SENT_ROW,
    /** The source still has the row that was last sent. */
    HAS_SENT_ROW,
    /** The key's other rows must be searched for. */
    NEEDS_SEARCH,
    /** A record or a note is still to be written. */
    DUE
  }

  private static final int ROWS = 0;
  private static final int MARKS_AND_FILE = 1;

  /** One more than the sequence number of the newest row, or 0 if no row was offered. */
  private static final int RANK = 2;

  private static final int NEWEST_HIGH = 3;
  private static final int NEWEST_LOW = 4;

  private final DigestMap keys = new DigestMap(5);

  /** One key. It holds until the next key is added. */
  final class Entry {
    private final long slot;

    private Entry(long slot) {
      this.slot = slot;
    }

    Digest key() {
      return keys.key(slot);
    }

    /** How many rows were added, less those that were removed. */
    long rows() {
      return keys.get(slot, ROWS);
    }

    void addRows(long count) {
      keys.set(slot, ROWS, rows() + count);
    }

    /** The number of the file with the newest row, or else of some file that has the key. */
    int file() {
      return (int) keys.get(slot, MARKS_AND_FILE);
    }

    @Nullable Digest newest() {
      return keys.get(slot, RANK) == 0
          ? null
          : new Digest(keys.get(slot, NEWEST_HIGH), keys.get(slot, NEWEST_LOW));
    }

    /** Of rows with the same sequence number, the one that is offered last counts as the newest. */
    void offer(Digest row, long sequenceNumber, int file) {
      if (sequenceNumber + 1 >= keys.get(slot, RANK)) {
        keys.set(slot, RANK, sequenceNumber + 1);
        keys.set(slot, NEWEST_HIGH, row.high());
        keys.set(slot, NEWEST_LOW, row.low());
        keys.set(slot, MARKS_AND_FILE, keys.get(slot, MARKS_AND_FILE) - file() + file);
      }
    }

    void dropOffers() {
      keys.set(slot, RANK, 0);
    }

    boolean is(Mark mark) {
      return (keys.get(slot, MARKS_AND_FILE) & bit(mark)) != 0;
    }

    void set(Mark mark, boolean holds) {
      long others = keys.get(slot, MARKS_AND_FILE) & ~bit(mark);
      keys.set(slot, MARKS_AND_FILE, holds ? others | bit(mark) : others);
    }
  }

  /** Returns the key's entry. A new one says that the key is in this file. */
  Entry add(Digest key, int file) {
    long known = keys.size();
    long slot = keys.add(key);
    if (keys.size() > known) {
      keys.set(slot, MARKS_AND_FILE, file);
    }
    return new Entry(slot);
  }

  @Nullable Entry find(Digest key) {
    long slot = keys.find(key);
    return slot == DigestMap.ABSENT ? null : new Entry(slot);
  }

  void forEach(Consumer<Entry> action) {
    keys.forEachSlot(slot -> action.accept(new Entry(slot)));
  }

  @Override
  public void close() {
    keys.close();
  }

  @SuppressWarnings("EnumOrdinal") // The marks are never stored.
  private static long bit(Mark mark) {
    return 1L << (Integer.SIZE + mark.ordinal());
  }
}
