package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.BytesRef;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** Steps through a column's values, taking each page from a {@link PageReader}. */
final class ColumnCursor {
  private final LeafColumn leaf;
  private final DecodedPage page;
  private final BytesRef value = new BytesRef();
  private int slot;

  /** This is null if the values are known without reading: next, next + step, and so on. */
  private final @Nullable PageReader pages;

  private final long step;
  private long next;

  private ColumnCursor(
      LeafColumn leaf, @Nullable PageReader pages, DecodedPage page, long first, long step) {
    this.leaf = leaf;
    this.page = page;
    this.pages = pages;
    this.next = first;
    this.step = step;
  }

  /** Returns a cursor that stands {@code skipRows} into the pages. */
  static ColumnCursor over(LeafColumn leaf, PageReader pages, DecodedPage page, long skipRows) {
    ColumnCursor cursor = new ColumnCursor(leaf, pages, page, 0, 0);
    if (leaf.maxRepetition() > 0) {
      for (long row = 0; row < skipRows; row++) {
        do {
          cursor.nextBytes();
        } while (cursor.listContinues());
      }
    } else if (skipRows > 0) {
      long left = skipRows - pages.skipWholePages(skipRows);
      cursor.requirePage();
      cursor.slot = (int) left;
    }
    return cursor;
  }

  static ColumnCursor counting(LeafColumn leaf, long first, long step) {
    return new ColumnCursor(leaf, null, new DecodedPage(), first, step);
  }

  /** Stands in for a column that the table does not have. */
  static ColumnCursor nulls() {
    return counting(new LeafColumn(0, Type.INT64, 1, 0, 0, LeafColumn.Meaning.SIGNED, 1), -1, 0);
  }

  LeafColumn leaf() {
    return leaf;
  }

  /** A null is -1, as in Kafka. */
  long nextNumber() {
    if (pages == null) {
      next += step;
      return next - step;
    }
    if (slot == page.count) {
      requirePage();
    }
    return page.numbers[slot++];
  }

  /** The result is valid until the next call on this cursor. */
  BytesRef nextBytes() {
    if (slot == page.count) {
      if (pages == null) {
        return value;
      }
      requirePage();
    }
    int at = slot++;
    return value.set(page.bytes, page.starts[at], page.lengths[at]);
  }

  /** Steps over the next row if its list is empty or null. */
  boolean skipEmptyList() {
    if (slot == page.count) {
      requirePage();
    }
    if (page.definitions[slot] >= leaf.elementLevel()) {
      return false;
    }
    slot++;
    return true;
  }

  /** Whether the next value belongs to the same row as the last. */
  boolean listContinues() {
    return (slot < page.count || nextPage()) && page.repetitions[slot] > 0;
  }

  private void requirePage() {
    CorruptFileException.check(nextPage(), "a column has fewer values than its row group has rows");
  }

  private boolean nextPage() {
    boolean found = requireNonNull(pages).next(page);
    if (found) {
      slot = 0;
    }
    return found;
  }
}
