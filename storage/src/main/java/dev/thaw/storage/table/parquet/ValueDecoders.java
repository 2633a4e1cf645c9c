package dev.thaw.storage.table.parquet;

import java.util.Arrays;
import org.apache.parquet.format.Encoding;

/** One decoder for each encoding. Each fills the first {@code count} slots of a page. */
final class ValueDecoders {
  private ValueDecoders() {}

  static void decode(
      LeafColumn leaf,
      Encoding encoding,
      PageInput in,
      int count,
      DecodedPage dictionary,
      DecodedPage page) {
    if (leaf.isBinary()) {
      switch (encoding) {
        case PLAIN -> plainBinary(in, count, page);
        case PLAIN_DICTIONARY, RLE_DICTIONARY -> dictionaryBinary(in, count, dictionary, page);
        case DELTA_LENGTH_BYTE_ARRAY -> deltaLengths(in, count, page);
        case DELTA_BYTE_ARRAY -> deltaPrefixes(in, count, page);
        default -> throw new CorruptFileException("a binary page has the encoding " + encoding);
      }
    } else {
      switch (encoding) {
        case PLAIN -> plainNumbers(in, leaf.width(), count, page.numbers);
        case PLAIN_DICTIONARY, RLE_DICTIONARY -> dictionaryNumbers(in, count, dictionary, page);
        case DELTA_BINARY_PACKED -> deltaNumbers(in, leaf.width(), count, page.numbers);
        case BYTE_STREAM_SPLIT -> splitNumbers(in, leaf.width(), count, page.numbers);
        default -> throw new CorruptFileException("an integer page has the encoding " + encoding);
      }
    }
  }

  private static void plainNumbers(PageInput in, int width, int count, long[] numbers) {
    int start = in.take((long) count * width);
    for (int i = 0; i < count; i++) {
      numbers[i] =
          width == Long.BYTES
              ? in.longAt(start + i * Long.BYTES)
              : in.intAt(start + i * Integer.BYTES);
    }
  }

  private static void dictionaryNumbers(
      PageInput in, int count, DecodedPage dictionary, DecodedPage page) {
    int[] ids = dictionaryIds(in, count, page);
    for (int i = 0; i < count; i++) {
      page.numbers[i] = dictionary.numbers[ids[i]];
    }
  }

  private static void deltaNumbers(PageInput in, int width, int count, long[] numbers) {
    PackedInts.decodeDeltas(in, numbers, count);
    narrow(numbers, width, count);
  }

  private static void splitNumbers(PageInput in, int width, int count, long[] numbers) {
    Arrays.fill(numbers, 0, count, 0);
    for (int stream = 0; stream < width; stream++) {
      int start = in.take(count);
      for (int i = 0; i < count; i++) {
        numbers[i] |= (in.bytes[start + i] & 0xFFL) << (8 * stream);
      }
    }
    narrow(numbers, width, count);
  }

  private static void plainBinary(PageInput in, int count, DecodedPage page) {
    page.bytes = in.bytes;
    for (int i = 0; i < count; i++) {
      int length = in.readInt();
      page.lengths[i] = length;
      page.starts[i] = in.take(length);
    }
  }

  private static void dictionaryBinary(
      PageInput in, int count, DecodedPage dictionary, DecodedPage page) {
    page.bytes = dictionary.bytes;
    int[] ids = dictionaryIds(in, count, page);
    for (int i = 0; i < count; i++) {
      int id = ids[i];
      page.starts[i] = dictionary.starts[id];
      page.lengths[i] = dictionary.lengths[id];
    }
  }

  private static void deltaLengths(PageInput in, int count, DecodedPage page) {
    page.bytes = in.bytes;
    PackedInts.decodeDeltas(in, page.numbers, count);
    for (int i = 0; i < count; i++) {
      page.lengths[i] = (int) page.numbers[i];
      page.starts[i] = in.take(page.lengths[i]);
    }
  }

  /** A value is a prefix of the one before it plus a suffix, so the values need a new array. */
  private static void deltaPrefixes(PageInput in, int count, DecodedPage page) {
    long[] prefixes = new long[count];
    PackedInts.decodeDeltas(in, prefixes, count);
    deltaLengths(in, count, page);
    long size = 0;
    for (int i = 0; i < count; i++) {
      size += (long) (int) prefixes[i] + page.lengths[i];
    }
    byte[] whole = new byte[Math.toIntExact(size)];
    int previous = 0;
    int position = 0;
    for (int i = 0; i < count; i++) {
      int prefix = (int) prefixes[i];
      CorruptFileException.check(
          prefix <= position - previous, "a prefix is longer than the value before it");
      System.arraycopy(whole, previous, whole, position, prefix);
      System.arraycopy(in.bytes, page.starts[i], whole, position + prefix, page.lengths[i]);
      previous = position;
      page.starts[i] = position;
      page.lengths[i] += prefix;
      position += page.lengths[i];
    }
    page.bytes = whole;
  }

  /** Borrows the page's starts: each id is read before its slot is written. */
  private static int[] dictionaryIds(PageInput in, int count, DecodedPage page) {
    PackedInts.decodeRuns(in, in.readByte(), page.starts, count);
    return page.starts;
  }

  private static void narrow(long[] numbers, int width, int count) {
    if (width == Integer.BYTES) {
      for (int i = 0; i < count; i++) {
        numbers[i] = (int) numbers[i];
      }
    }
  }
}
