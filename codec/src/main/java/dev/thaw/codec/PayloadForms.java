package dev.thaw.codec;

import static dev.thaw.codec.form.draft.FormDraft.node;
import static java.util.Objects.requireNonNull;

import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.codec.columns.mapping.FieldColumns;
import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.columns.table.OwnedColumns;
import dev.thaw.codec.decode.json.JsonFormDrafter;
import dev.thaw.codec.form.FormPlan;
import dev.thaw.codec.form.draft.FormDraft;
import dev.thaw.codec.form.draft.ScalarDrafts;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.value.LogicalValue;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The forms of a topic's keys, or of its values, for one version of the table's columns. A format
 * without a schema has its forms at once. Any other gets one after the decoder has read a record
 * with that prefix, so the decoder stays the one authority on which schema a record has. For one
 * thread.
 */
final class PayloadForms {
  private static final int MAX_SCHEMAS = 256;

  private record FormKey(
      String fingerprint, ByteBuffer prefix, FramedBody.Style style, ByteBuffer messageHint) {}

  /** Records of about that time, with these headers and the plan's prefix, follow the plan. */
  private record KnownFrame(FormPlan plan, List<Object> headers, Instant learnedAt) {}

  private final Root root;
  private final PayloadFormat format;
  private final PayloadDecoder decoder;
  private final FieldColumns fields;
  private final boolean hasMappedColumns;
  private final boolean hasLatestRows;
  private final OwnedColumns owned;

  /** The top-level columns that this side fills, if only with nulls. */
  private final List<NestedField> columns;

  private final int[] leafIds;
  private final Map<FormKey, Optional<FormPlan>> bySchema = new HashMap<>();

  /** The longest prefix comes first, since an empty one matches every record. */
  private final List<KnownFrame> frames = new ArrayList<>();

  private final @Nullable FormPlan forObjects;
  private final @Nullable FormPlan forOthers;

  PayloadForms(
      Root root,
      ColumnSettings settings,
      PayloadDecoder decoder,
      OwnedColumns owned,
      FieldColumns fields) {
    this.root = root;
    this.format = (root == Root.KEY ? settings.key() : settings.value()).format();
    this.decoder = decoder;
    this.fields = fields;
    this.hasMappedColumns = !settings.columns().isEmpty();
    this.hasLatestRows = settings.hasLatestRows();
    this.owned = owned;
    List<NestedField> ofKey = topLevel().getOrDefault(ColumnNames.KEY, List.of());
    columns =
        root == Root.KEY
            ? ofKey
            : owned.schema().columns().stream().filter(column -> !ofKey.contains(column)).toList();
    leafIds = columns.stream().flatMap(FormPlan::leafIds).mapToInt(id -> id).toArray();
    forObjects =
        format == PayloadFormat.JSON
            ? plan(new byte[0], draft -> JsonFormDrafter.write(draft, true)).orElse(null)
            : null;
    forOthers =
        format.hasSchema() || format == PayloadFormat.BYTES
            ? null
            : plan(new byte[0], this::draftOthers).orElse(null);
  }

  /** Returns the bytes that this side decodes, or null if it has nothing to decode. */
  @Nullable ByteBuffer bytesOf(EncodedRecord record) {
    return format == PayloadFormat.BYTES ? null : root == Root.KEY ? record.key() : record.value();
  }

  /** Fills this side's columns for a record that has nothing to decode. */
  void addNulls(ColumnBatch batch) {
    for (int id : leafIds) {
      requireNonNull(batch.leaf(id)).addNull(0, 0);
    }
  }

  /** Returns the plan for a record that has not been decoded, if it is known. */
  @Nullable FormPlan find(EncodedRecord record, ByteBuffer bytes) {
    if (!bytes.hasArray()) {
      return null;
    } else if (!format.hasSchema()) {
      return format == PayloadFormat.JSON && JsonFormDrafter.isObject(bytes)
          ? forObjects
          : forOthers;
    }
    List<Object> headers = decoder.schemaInHeaders(record, bytes);
    for (int i = 0; i < frames.size(); i++) {
      KnownFrame known = frames.get(i);
      if (known.plan.matches(bytes) && known.headers.equals(headers)) {
        return decoder.sharesSchemas(known.learnedAt, record.archivedAt()) ? known.plan : null;
      }
    }
    return null;
  }

  /** Returns the plan for a record that the decoder has read, and remembers it for the next. */
  @Nullable FormPlan learn(EncodedRecord record, ByteBuffer bytes, DecodedPayload payload) {
    DecodedPayload.Origin origin = payload.origin();
    if (origin == null) {
      return payload.value() instanceof LogicalValue ? null : find(record, bytes);
    }
    // A body that was compressed lies in an array of its own.
    if (!bytes.hasArray() || !isWithin(origin.content(), bytes)) {
      return null;
    }
    byte[] prefix = Utils.toArray(bytes, 0, bytes.remaining() - origin.content().remaining());
    FramedBody frame = origin.frame();
    if (bySchema.size() >= MAX_SCHEMAS) {
      bySchema.clear();
    }
    FormKey key =
        new FormKey(
            origin.writer().schema().fingerprint(),
            ByteBuffer.wrap(prefix),
            frame.style(),
            frame.messageHint());
    FormPlan plan =
        bySchema
            .computeIfAbsent(
                key,
                same -> plan(prefix, draft -> origin.reader().draftForm(frame.duplicate(), draft)))
            .orElse(null);
    List<Object> headers = decoder.schemaInHeaders(record, bytes);
    frames.removeIf(
        known ->
            known.headers.equals(headers)
                && known.plan.prefixLength() >= prefix.length
                && known.plan.matches(bytes));
    // A record whose header names a schema that cannot read it goes by its prefix, unlike the next.
    if (plan != null
        && headers != null
        && (headers.isEmpty() || headers.get(0).equals(frame.id()))) {
      remember(new KnownFrame(plan, headers, record.archivedAt()));
    }
    return plan;
  }

  @SuppressWarnings("ByteBufferBackingArray") // Only the arrays' identity matters.
  private static boolean isWithin(ByteBuffer part, ByteBuffer whole) {
    return part.array() == whole.array();
  }

  private void remember(KnownFrame frame) {
    if (frames.size() >= MAX_SCHEMAS) {
      frames.clear();
    }
    frames.add(frame);
    frames.sort(Comparator.comparingInt(known -> -known.plan.prefixLength()));
  }

  private void draftOthers(FormDraft draft) {
    if (format == PayloadFormat.JSON) {
      JsonFormDrafter.write(draft, false);
      // The config says whether a value without fields gets a column.
      if (root == Root.VALUE && hasMappedColumns) {
        draft.markInexact();
      }
    } else {
      draft
          .first(draft.whole(), column -> ScalarDrafts.in(column, Types.StringType.get(), "text"))
          .ifPresent(node -> draft.inColumn("string", node));
    }
  }

  private Optional<FormPlan> plan(byte[] prefix, Consumer<FormDraft> drafter) {
    List<NestedField> whole =
        topLevel().getOrDefault(root == Root.KEY ? ColumnNames.KEY : ColumnNames.VALUE, List.of());
    FormDraft draft =
        new FormDraft(
            prefix,
            root == Root.KEY ? Optional.empty() : Optional.of(fields.byField()),
            whole,
            owned::bySource,
            fields.declaredIds());
    drafter.accept(draft);
    if (hasLatestRows && root == Root.VALUE && format == PayloadFormat.JSON) {
      draft.markPlaceholders();
    }
    return draft.hasRoot()
        ? Optional.of(new FormPlan(draft, columns, hasMappedColumns))
        : Optional.empty();
  }

  private Map<String, List<NestedField>> topLevel() {
    return owned.bySource(owned.schema().asStruct());
  }
}
