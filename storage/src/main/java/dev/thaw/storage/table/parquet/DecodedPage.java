package dev.thaw.storage.table.parquet;

import java.util.Arrays;
import java.util.List;

/** A decoded page, with one slot for each value or null. The next page reuses its arrays. */
final class DecodedPage {
  int count;
  int[] definitions = new int[0];
  int[] repetitions = new int[0];

  /** The values of an integer column. */
  long[] numbers = new long[0];

  /** The values of a binary column lie in {@code bytes}. Length -1 is null. */
  byte[] bytes = new byte[0];

  int[] starts = new int[0];
  int[] lengths = new int[0];

  private byte[] body = new byte[0];

  /** Returns room for the page's decompressed body. */
  byte[] body(int size) {
    if (body.length < size + PageInput.SLACK) {
      body = new byte[size + size / 16 + PageInput.SLACK];
    }
    return body;
  }

  /** Leaves no trace of its values, so that no flaw in a later file can bring them out. */
  void wipe() {
    count = 0;
    bytes = body;
    Arrays.fill(body, (byte) 0);
    Arrays.fill(numbers, 0);
    for (int[] slots : List.of(definitions, repetitions, starts, lengths)) {
      Arrays.fill(slots, 0);
    }
  }

  long heapBytes() {
    return body.length + (4L * Integer.BYTES + Long.BYTES) * numbers.length;
  }

  void reset(int slots) {
    count = slots;
    if (numbers.length < slots) {
      definitions = new int[slots];
      repetitions = new int[slots];
      numbers = new long[slots];
      starts = new int[slots];
      lengths = new int[slots];
    }
  }

  /** Moves the first {@code present} values out to their slots, leaving nulls between them. */
  void spread(int present, int maxDefinition) {
    int value = present;
    for (int slot = count - 1; slot >= value; slot--) {
      if (definitions[slot] == maxDefinition) {
        value--;
        numbers[slot] = numbers[value];
        starts[slot] = starts[value];
        lengths[slot] = lengths[value];
      } else {
        numbers[slot] = -1;
        lengths[slot] = -1;
      }
    }
  }
}
