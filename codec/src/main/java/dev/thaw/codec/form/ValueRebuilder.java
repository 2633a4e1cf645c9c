package dev.thaw.codec.form;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.form.node.OffFormException;
import dev.thaw.codec.form.node.RebuildOutput;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives back the values of rows that have only typed columns. It reads just the columns that the
 * rows' forms name, and lets the others lag behind until a form needs them. For one thread.
 */
public final class ValueRebuilder {
  private static final int MAX_FORMS = 256;

  /** One column, and the row at which its cursor stands unless the current form is using it. */
  private static final class OpenColumn {
    final LeafCursor cursor;
    long row;

    OpenColumn(LeafCursor cursor) {
      this.cursor = cursor;
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record BoundForm(RecordForm form, OpenColumn[] columns, LeafCursor[] cursors) {}

  private final IntFunction<@Nullable LeafCursor> open;
  private final Map<Integer, OpenColumn> byFieldId = new HashMap<>();
  private final IdentityHashMap<RecordForm, BoundForm> forms = new IdentityHashMap<>();
  private final RebuildOutput out = new RebuildOutput();
  private @Nullable BoundForm current;
  private long nextRow;

  /** {@code open} gives a field's cursor at row 0, or null if there is none. It is asked once. */
  public ValueRebuilder(IntFunction<@Nullable LeafCursor> open) {
    this.open = open;
  }

  /**
   * Returns the length of a row's value, which is at the start of {@link #bytes} until the next
   * call. Rows must rise, and may be skipped. After an exception this object is of no more use.
   *
   * @throws UnusableFormException if a column is missing, or holds what the format cannot
   */
  public int rebuild(long row, RecordForm form, byte[] choices, int start, int length) {
    if (current == null || current.form != form || row != nextRow) {
      moveTo(row, form);
    }
    try {
      form.rebuild(out, choices, start, length);
    } catch (OffFormException e) {
      throw e.leaf() == OffFormException.NO_LEAF
          ? new UnusableFormException("a row's choices are damaged", e)
          : new UnusableFormException(
              form.leaves.get(e.leaf()).fieldId(),
              "has been given a value that the record's format cannot hold");
    }
    nextRow = row + 1;
    return out.size;
  }

  public byte[] bytes() {
    return out.bytes;
  }

  /** Starts again at row 0, also after an exception. Each column must have only one page. */
  void rewind() {
    for (OpenColumn column : byFieldId.values()) {
      column.cursor.slot = 0;
      column.row = 0;
    }
    nextRow = 0;
  }

  private void moveTo(long row, RecordForm form) {
    if (current != null) {
      for (OpenColumn column : current.columns) {
        column.row = nextRow;
      }
    }
    if (forms.size() >= MAX_FORMS) {
      forms.clear();
    }
    current = forms.computeIfAbsent(form, this::bind);
    for (OpenColumn column : current.columns) {
      column.cursor.skipRows(row - column.row);
      column.row = row;
    }
    out.cursors = current.cursors;
  }

  private BoundForm bind(RecordForm form) {
    OpenColumn[] columns = form.leaves.stream().map(this::column).toArray(OpenColumn[]::new);
    return new BoundForm(
        form, columns, Stream.of(columns).map(column -> column.cursor).toArray(LeafCursor[]::new));
  }

  private OpenColumn column(FormLeaves.Leaf leaf) {
    OpenColumn column =
        byFieldId.computeIfAbsent(
            leaf.fieldId(),
            id -> {
              LeafCursor cursor = open.apply(id);
              if (cursor == null) {
                throw new UnusableFormException(
                    id, "is missing, and values are stored only in columns");
              }
              return new OpenColumn(cursor);
            });
    if (!leaf.suits(column.cursor.page)) {
      throw new UnusableFormException(
          leaf.fieldId(), "has another type than when its values were stored");
    }
    return column;
  }
}
