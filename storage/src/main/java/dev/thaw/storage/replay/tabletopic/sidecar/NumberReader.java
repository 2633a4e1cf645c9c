package dev.thaw.storage.replay.tabletopic.sidecar;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/**
 * Gives the numbers of a data file's rows, in one pass from the first row to the last. They are
 * stored as runs of consecutive numbers. Closing checks the checksum, so no number may be trusted
 * until then.
 */
public final class NumberReader implements AutoCloseable {
  /** The number of a row that was deleted before it could get one. */
  public static final long NONE = -1;

  static final String SUFFIX = ".numbers";

  private final String location;
  private final @Nullable DataInputStream runs;

  // The current run has the positions from start up to end.
  private long start;
  private long end;
  private long first;

  private NumberReader(String location, @Nullable DataInputStream runs) {
    this.location = location;
    this.runs = runs;
  }

  public static NumberReader consecutive(long first) {
    NumberReader reader = new NumberReader("", null);
    reader.first = first;
    reader.end = Long.MAX_VALUE;
    return reader;
  }

  /** Returns nothing if the sidecar is missing. */
  public static Optional<NumberReader> open(SidecarFolder folder, String id) {
    return folder.find(id + SUFFIX).map(NumberReader::open);
  }

  public static String location(SidecarFolder folder, String id) {
    return folder.location(id + SUFFIX);
  }

  private static NumberReader open(InputFile file) {
    InputStream stored = file.newStream();
    try {
      return new NumberReader(
          file.location(),
          new DataInputStream(new BufferedInputStream(new GZIPInputStream(stored, 64 << 10))));
    } catch (IOException e) {
      try (stored) {
        throw e;
      } catch (IOException same) {
        throw unreadable(file.location(), same);
      }
    }
  }

  /** No call may ask for a lower position than the one before. */
  public long at(long position) {
    while (position >= end) {
      nextRun();
    }
    return first == NONE ? NONE : first + (position - start);
  }

  /** Bounds those numbers of these rows that lie in {@code span}. There may be none. */
  public Optional<ColumnBounds> bounds(Range rows, ColumnBounds span) {
    Optional<ColumnBounds> found = Optional.empty();
    for (long position = rows.from(); position < rows.to(); position = end) {
      long number = at(position);
      long count = Math.min(end, rows.to()) - position;
      ColumnBounds run = new ColumnBounds(number, number + count - 1).within(span);
      if (number != NONE && !run.isEmpty()) {
        found = Optional.of(found.map(run::enclosing).orElse(run));
      }
    }
    return found;
  }

  @Override
  public void close() {
    try (DataInputStream rest = runs) {
      if (rest != null) {
        rest.transferTo(OutputStream.nullOutputStream());
      }
    } catch (IOException e) {
      throw unreadable(location, e);
    }
  }

  private void nextRun() {
    try {
      DataInputStream in = requireNonNull(runs);
      start = end;
      end = start + in.readInt();
      first = in.readLong();
    } catch (IOException e) {
      throw unreadable(location, e);
    }
  }

  private static UncheckedIOException unreadable(String location, IOException cause) {
    return new UncheckedIOException("cannot read the ledger's sidecar " + location, cause);
  }
}
