package dev.thaw.storage.table.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.codec.form.RecordForm;
import dev.thaw.codec.form.UnusableFormException;
import dev.thaw.codec.form.ValueRebuilder;
import dev.thaw.storage.failure.UnreadableColumnException;
import dev.thaw.storage.record.BytesRef;
import java.util.function.Function;

/** Gives the values of a row group that has forms: stored, rebuilt from typed columns, or null. */
final class RebuiltValues {
  private final TypedLeaves typed;
  private final FormCursor forms;
  private final LeafCursor choices;
  private final ValueRebuilder rebuilder;
  private final BytesRef value = new BytesRef();
  private long row;

  /** A typed column is opened, at the first row, only when a form needs it. */
  RebuiltValues(
      TypedLeaves typed,
      ColumnPages formColumn,
      ColumnPages choiceColumn,
      Function<ColumnPages, PageReader> open) {
    this.typed = typed;
    this.forms = new FormCursor(open.apply(formColumn));
    this.choices = open.apply(choiceColumn).cursor();
    this.rebuilder = new ValueRebuilder(id -> open.apply(typed.requireDecodable(id)).cursor());
  }

  void skip(long rows) {
    row += rows;
    choices.skip(rows);
    forms.skip(rows);
  }

  /** Returns the value of the next row, given its stored bytes. It is valid until the next call. */
  BytesRef next(BytesRef stored) {
    long at = row++;
    long chosen = choices.take();
    if (!stored.isNull()) {
      forms.skip(1);
      return stored;
    }
    RecordForm form = forms.next();
    if (form == null) {
      return stored;
    }
    long slice = chosen == PageReader.NULL ? LeafValues.slice(0, 0) : chosen;
    try {
      int length =
          rebuilder.rebuild(
              at, form, choices.page.bytes, LeafValues.start(slice), LeafValues.length(slice));
      return value.set(rebuilder.bytes(), 0, length);
    } catch (UnusableFormException e) {
      throw e.fieldId().isPresent()
          ? UnreadableColumnException.of(typed.require(e.fieldId().getAsInt()).leaf.path(), e)
          : e;
    }
  }
}
