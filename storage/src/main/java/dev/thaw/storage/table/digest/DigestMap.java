package dev.thaw.storage.table.digest;

import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongConsumer;

/**
 * A hash map from a {@link Digest} to a few longs, which need not fit in the heap. An entry is
 * reached through its slot, which holds until the next {@link #add} or {@link #remove}. The order
 * of entries differs from map to map. For one thread.
 */
public final class DigestMap implements AutoCloseable {
  public static final long ABSENT = -1;

  private static final int KEY_LONGS = 2;
  private static final int FIRST_CAPACITY = 64;

  /** If all maps had one order, copying one into another would fill it from one end. */
  private final long mixer = ThreadLocalRandom.current().nextLong() | 1;

  private final int stride;
  private long capacity = FIRST_CAPACITY;
  private long size;
  private LongStore slots;

  /** Each entry has {@code fields} longs. */
  public DigestMap(int fields) {
    stride = KEY_LONGS + fields;
    slots = new LongStore(capacity * stride);
  }

  public long size() {
    return size;
  }

  /** Returns the key's slot, or {@link #ABSENT}. */
  public long find(Digest key) {
    long slot = probe(key.high(), key.low());
    return isFree(slot) ? ABSENT : slot;
  }

  /** Returns the key's slot. A new entry's fields are zero. */
  public long add(Digest key) {
    long slot = probe(key.high(), key.low());
    if (isFree(slot)) {
      if (isTooFull(size + 1, capacity)) {
        resize(2 * capacity);
        slot = probe(key.high(), key.low());
      }
      slots.set(slot * stride, key.high());
      slots.set(slot * stride + 1, key.low());
      size++;
    }
    return slot;
  }

  /** Makes room for this many entries in all, which spares growing in several steps. */
  public void reserve(long entries) {
    long wanted = capacity;
    while (isTooFull(entries, wanted)) {
      wanted *= 2;
    }
    if (wanted > capacity) {
      resize(wanted);
    }
  }

  public Digest key(long slot) {
    return new Digest(slots.get(slot * stride), slots.get(slot * stride + 1));
  }

  public long get(long slot, int field) {
    return slots.get(slot * stride + KEY_LONGS + field);
  }

  public void set(long slot, int field, long value) {
    slots.set(slot * stride + KEY_LONGS + field, value);
  }

  /** Later entries move up into the slot, so that no search ends before it has reached them. */
  public void remove(long slot) {
    long free = slot;
    for (long later = next(free); !isFree(later); later = next(later)) {
      long home = home(slots.get(later * stride));
      if (((later - home) & (capacity - 1)) >= ((later - free) & (capacity - 1))) {
        copy(slots, later, free);
        free = later;
      }
    }
    for (int i = 0; i < stride; i++) {
      slots.set(free * stride + i, 0);
    }
    size--;
  }

  /** The action may change fields, but must not add or remove entries. */
  public void forEachSlot(LongConsumer action) {
    for (long slot = 0; slot < capacity; slot++) {
      if (!isFree(slot)) {
        action.accept(slot);
      }
    }
  }

  @Override
  public void close() {
    slots.close();
  }

  private static boolean isTooFull(long entries, long capacity) {
    return entries > capacity / 4 * 3;
  }

  /** A digest of all zeros is as unlikely as a collision, so it marks a free slot. */
  private boolean isFree(long slot) {
    return slots.get(slot * stride) == 0 && slots.get(slot * stride + 1) == 0;
  }

  private long home(long high) {
    return (high * mixer) >>> Long.numberOfLeadingZeros(capacity - 1);
  }

  private long next(long slot) {
    return (slot + 1) & (capacity - 1);
  }

  /** Returns the key's slot, or the free one where it belongs. */
  private long probe(long high, long low) {
    for (long slot = home(high); ; slot = next(slot)) {
      long heldHigh = slots.get(slot * stride);
      long heldLow = slots.get(slot * stride + 1);
      if ((heldHigh == high && heldLow == low) || (heldHigh == 0 && heldLow == 0)) {
        return slot;
      }
    }
  }

  private void resize(long newCapacity) {
    LongStore larger = new LongStore(newCapacity * stride);
    long oldCapacity = capacity;
    try (LongStore old = slots) {
      slots = larger;
      capacity = newCapacity;
      for (long slot = 0; slot < oldCapacity; slot++) {
        long high = old.get(slot * stride);
        long low = old.get(slot * stride + 1);
        if (high != 0 || low != 0) {
          copy(old, slot, probe(high, low));
        }
      }
    }
  }

  private void copy(LongStore source, long from, long to) {
    for (int i = 0; i < stride; i++) {
      slots.set(to * stride + i, source.get(from * stride + i));
    }
  }
}
