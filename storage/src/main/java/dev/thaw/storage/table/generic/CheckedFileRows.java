package dev.thaw.storage.table.generic;

import dev.thaw.storage.failure.UnreadableFileException;
import java.io.IOException;
import java.util.Iterator;
import java.util.function.Supplier;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;

/** The rows of a data or delete file. Checks their count, and names the file in a failure. */
final class CheckedFileRows extends CloseableGroup implements CloseableIterable<Record> {
  private final ContentFile<?> file;
  private final boolean whole;
  private final Supplier<CloseableIterable<Record>> open;

  /** {@code whole} says whether {@code open} should give all the file's rows. */
  CheckedFileRows(ContentFile<?> file, boolean whole, Supplier<CloseableIterable<Record>> open) {
    this.file = file;
    this.whole = whole;
    this.open = open;
  }

  @Override
  public CloseableIterator<Record> iterator() {
    try {
      CloseableIterable<Record> rows = open.get();
      addCloseable(rows);
      return new CountedRows(rows.iterator());
    } catch (RuntimeException e) {
      throw new UnreadableFileException(file.location(), e);
    }
  }

  private final class CountedRows implements CloseableIterator<Record> {
    private final Iterator<Record> rows;
    private long count;

    CountedRows(Iterator<Record> rows) {
      this.rows = rows;
    }

    @Override
    public boolean hasNext() {
      try {
        boolean more = rows.hasNext();
        // A truncated Avro file just ends, without an error.
        if (!more && whole && count != file.recordCount()) {
          throw new IllegalStateException(
              "it has %d rows, but the table says %d".formatted(count, file.recordCount()));
        }
        return more;
      } catch (RuntimeException e) {
        throw new UnreadableFileException(file.location(), e);
      }
    }

    @Override
    public Record next() {
      try {
        count++;
        return rows.next();
      } catch (RuntimeException e) {
        throw new UnreadableFileException(file.location(), e);
      }
    }

    @Override
    public void close() throws IOException {
      CheckedFileRows.this.close();
    }
  }
}
