package dev.thaw.codec;

import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.codec.columns.mapping.FieldColumns;
import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.columns.table.OwnedColumns;
import dev.thaw.codec.form.FormPlan;
import dev.thaw.codec.form.ValueSplitter;
import dev.thaw.codec.form.node.KeptBytesReason;
import dev.thaw.codec.form.node.OffFormException;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import java.nio.ByteBuffer;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Fills a row's typed columns straight from a record's bytes where a form allows that, and finds
 * the form that gives the value back. It serves one version of the table's columns, on one thread.
 */
final class RowSplitter {
  /** These refer to batches and records, so they are dropped while the topic is idle. */
  private static final class Buffers {
    final ValueSplitter keys = new ValueSplitter();
    final ValueSplitter values = new ValueSplitter();
    final WrittenRow row = new WrittenRow();
    @Nullable ColumnBatch scratch;
  }

  final OwnedColumns columns;
  private final PayloadForms keys;
  private final PayloadForms values;

  /**
   * Only the decoder follows paths, reads formats and documents, and fills columns that have been
   * replaced.
   */
  private final boolean maySkipDecoder;

  private @Nullable Buffers buffers;

  RowSplitter(
      ColumnSettings settings,
      PayloadDecoder keyDecoder,
      PayloadDecoder valueDecoder,
      OwnedColumns columns) {
    this.columns = columns;
    FieldColumns fields = new FieldColumns(settings.columns(), columns);
    keys = new PayloadForms(Root.KEY, settings, keyDecoder, columns, fields);
    values = new PayloadForms(Root.VALUE, settings, valueDecoder, columns, fields);
    boolean isPlainJson =
        settings.value().format() == PayloadFormat.JSON
            && fields.isPlain()
            && settings.value().otherFields().orElse(true);
    boolean hasDocuments =
        settings.hasLatestRows()
            && columns.has("source", "connector")
            && Types.StringType.get().equals(columns.schema().findType("after"));
    maySkipDecoder =
        (settings.columns().isEmpty() || isPlainJson) && !columns.hasFormers() && !hasDocuments;
  }

  /**
   * Adds the typed columns of one row. Returns null, and adds nothing, if that takes the decoder.
   */
  @Nullable WrittenRow split(
      EncodedRecord record, TypedColumns.Batches batches, int filledThrough, boolean wantsForm) {
    if (!maySkipDecoder) {
      return null;
    }
    ByteBuffer key = keys.bytesOf(record);
    ByteBuffer value = values.bytesOf(record);
    FormPlan keyPlan = key == null ? null : keys.find(record, key);
    FormPlan valuePlan = value == null ? null : values.find(record, value);
    if (!isReady(key, keyPlan) || !isReady(value, valuePlan)) {
      return null;
    }
    Buffers own = buffers();
    ColumnBatch batch = batches.batchFor(columns.schema(), filledThrough);
    if (!fill(keys, own.keys, keyPlan, key, batch)
        || !fill(values, own.values, valuePlan, value, batch)) {
      batch.discardRow();
      return null;
    }
    WrittenRow row = own.row.reset(batch, false);
    if (wantsForm && value != null && valuePlan != null) {
      prove(row, valuePlan, value, null);
    }
    return row;
  }

  /**
   * Follows the decoder, which has put the row into the batch. {@code decoded} is null if it could
   * not read the record.
   */
  WrittenRow afterDecoder(
      EncodedRecord record,
      @Nullable DecodedRecord decoded,
      ColumnBatch batch,
      boolean failed,
      boolean wantsForm) {
    WrittenRow row = buffers().row.reset(batch, failed);
    ByteBuffer keyBytes = keys.bytesOf(record);
    ByteBuffer valueBytes = values.bytesOf(record);
    if (maySkipDecoder && decoded != null && keyBytes != null) {
      keys.learn(record, keyBytes, decoded.key());
    }
    FormPlan plan =
        decoded != null && valueBytes != null && (maySkipDecoder || wantsForm)
            ? values.learn(record, valueBytes, decoded.value())
            : null;
    if (!wantsForm || valueBytes == null) {
      return row;
    } else if (plan == null) {
      row.keepBytes(decoded == null ? KeptBytesReason.UNDECODED : KeptBytesReason.NO_FORM);
    } else {
      prove(row, plan, valueBytes, scratch());
    }
    return row;
  }

  void release() {
    buffers = null;
  }

  private static boolean isReady(@Nullable ByteBuffer bytes, @Nullable FormPlan plan) {
    return bytes == null || (plan != null && plan.isExact());
  }

  private static boolean fill(
      PayloadForms side,
      ValueSplitter splitter,
      @Nullable FormPlan plan,
      @Nullable ByteBuffer bytes,
      ColumnBatch batch) {
    if (plan == null || bytes == null) {
      side.addNulls(batch);
      return true;
    }
    try {
      return splitter.split(plan, bytes, batch);
    } catch (OffFormException e) {
      return false;
    }
  }

  /** With a {@code scratch} batch, the value is first split there, only to find its choices. */
  private void prove(
      WrittenRow row, FormPlan plan, ByteBuffer value, @Nullable ColumnBatch scratch) {
    ValueSplitter splitter = buffers().values;
    try {
      if (scratch != null) {
        splitter.split(plan, value, scratch);
      }
      splitter.prove(plan, value, row.batch());
      row.setForm(plan.form(), splitter.choices());
    } catch (OffFormException e) {
      row.keepBytes(e.reason());
    }
  }

  private ColumnBatch scratch() {
    Buffers own = buffers();
    if (own.scratch == null) {
      own.scratch = new ColumnBatch(columns.schema());
    }
    own.scratch.clearAndTrim();
    return own.scratch;
  }

  private Buffers buffers() {
    if (buffers == null) {
      buffers = new Buffers();
    }
    return buffers;
  }
}
