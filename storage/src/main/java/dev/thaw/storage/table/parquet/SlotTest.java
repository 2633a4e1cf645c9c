package dev.thaw.storage.table.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafType;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.condition.NumberRanges;
import dev.thaw.storage.condition.SqlValues;
import dev.thaw.storage.condition.StoredColumn;
import dev.thaw.storage.condition.ValueTest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.BitSetUtil;
import org.roaringbitmap.RoaringBitmap;

/**
 * The inner loop of a search: it runs one test on a column's slots. Numbers, equal bytes and the
 * entries of a dictionary are tested without an object for each. It is for one thread and one run.
 */
final class SlotTest {
  private static final int MAX_LITERALS = 8;
  private static final int REMEMBERED = 1024;

  private final StoredColumn column;
  private final ValueTest test;
  private final boolean passesNull;
  private final LeafType type;
  private final @Nullable NumberRanges numbers;

  /** The only values that pass, if the test is for a few equal bytes. */
  private final byte @Nullable [][] equalTo;

  private final long[] entries = new long[REMEMBERED];
  private final boolean[] answers = new boolean[REMEMBERED];

  SlotTest(LeafColumn leaf, StoredColumn column, ValueTest test) {
    this.column = column;
    this.test = test;
    this.passesNull = test.holds(null);
    this.type = leaf.newValues().type;
    boolean isShort = test.literals().size() <= MAX_LITERALS;
    this.numbers = isShort && !type.hasSlices() ? NumberRanges.of(column, test).orElse(null) : null;
    Object example = SqlValues.exampleOf(column.type());
    this.equalTo =
        isShort && leaf.isBinary() && test.isEquality()
            ? test.literals().stream()
                .flatMap(literal -> Stream.ofNullable((ByteBuffer) literal.formFor(example)))
                .map(ByteBuffers::toByteArray)
                .toArray(byte[][]::new)
            : null;
    Arrays.fill(entries, PageReader.NULL);
  }

  /** Returns those of the rows that pass. The reader must stand at the first of them. */
  RoaringBitmap run(PageReader reader, RoaringBitmap among) {
    long[] rows = BitSetUtil.toLongArray(among);
    LeafCursor slots = reader.cursor();
    int end = among.last() + 1;
    for (int row = among.first(); row < end; ) {
      // This turns to the next window if the last one has been used up.
      slots.definition();
      int count = Math.min(end - row, slots.page.count - slots.slot);
      clearFailing(slots.page, slots.slot, count, reader.isInDictionary(), rows, row);
      slots.skip(count);
      row += count;
    }
    return BitSetUtil.bitmapOf(rows);
  }

  private void clearFailing(
      LeafValues window,
      int firstSlot,
      int count,
      boolean isInDictionary,
      long[] rows,
      int firstRow) {
    for (int i = 0; i < count; i++) {
      int row = firstRow + i;
      int slot = firstSlot + i;
      if ((rows[row >> 6] >>> row & 1) != 0) {
        boolean passes =
            window.definitions[slot] < window.maxDefinition
                ? passesNull
                : passes(window.values[slot], window.bytes, isInDictionary);
        rows[row >> 6] ^= (passes ? 0L : 1L) << row;
      }
    }
  }

  private boolean passes(long value, byte[] bytes, boolean isInDictionary) {
    if (!type.hasSlices()) {
      long number = type == LeafType.FLOAT ? widened(value) : value;
      return numbers != null ? numbers.contains(number) : test.holds(column.ofNumber(number));
    } else if (!isInDictionary) {
      return passes(bytes, LeafValues.start(value), LeafValues.length(value));
    }
    int at = LeafValues.start(value) & (REMEMBERED - 1);
    if (entries[at] != value) {
      entries[at] = value;
      answers[at] = passes(bytes, LeafValues.start(value), LeafValues.length(value));
    }
    return answers[at];
  }

  private boolean passes(byte[] bytes, int start, int length) {
    if (equalTo == null) {
      return test.holds(column.ofBytes(ByteBuffer.wrap(bytes, start, length)));
    }
    for (byte[] wanted : equalTo) {
      if (Arrays.equals(wanted, 0, wanted.length, bytes, start, start + length)) {
        return true;
      }
    }
    return false;
  }

  /** Turns the bits of a float into those of the same double. */
  static long widened(long bits) {
    return Double.doubleToLongBits(Float.intBitsToFloat((int) bits));
  }
}
