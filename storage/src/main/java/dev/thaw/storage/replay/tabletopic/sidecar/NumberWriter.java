package dev.thaw.storage.replay.tabletopic.sidecar;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.OptionalLong;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Stores the numbers of a data file's rows. If they are consecutive, it writes no sidecar. */
public final class NumberWriter implements AutoCloseable {
  private final SidecarFolder folder;
  private final String name;
  private final Roaring64NavigableMap numbers = new Roaring64NavigableMap();
  private @Nullable DataOutputStream runs;
  private long position;
  private long first;
  private int length;

  public NumberWriter(SidecarFolder folder, String id) {
    this.folder = folder;
    this.name = id + NumberReader.SUFFIX;
  }

  /** Positions must rise. A row that is left out gets no number. */
  public void put(long at, long number) {
    skipTo(at);
    numbers.addLong(number);
    append(number);
  }

  /** Returns the first row's number if all are consecutive, and otherwise stores the last run. */
  public OptionalLong finish(long rows) {
    skipTo(rows);
    if (runs == null && first != NumberReader.NONE) {
      return OptionalLong.of(first);
    }
    writeRun();
    return OptionalLong.empty();
  }

  public List<NumberSpan> spans() {
    return NumberSpan.covering(numbers);
  }

  @Override
  public void close() {
    try {
      if (runs != null) {
        runs.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write " + folder.location(name), e);
    }
  }

  private void skipTo(long at) {
    while (position < at) {
      append(NumberReader.NONE);
    }
  }

  private void append(long number) {
    long next = first == NumberReader.NONE ? first : first + length;
    if (length > 0 && (number != next || length == Integer.MAX_VALUE)) {
      writeRun();
    }
    if (length++ == 0) {
      first = number;
    }
    position++;
  }

  private void writeRun() {
    try {
      if (runs == null) {
        runs =
            new DataOutputStream(
                new BufferedOutputStream(new GZIPOutputStream(folder.create(name), 64 << 10)));
      }
      runs.writeInt(length);
      runs.writeLong(first);
      length = 0;
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write " + folder.location(name), e);
    }
  }
}
