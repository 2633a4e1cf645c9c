package dev.thaw.storage.latest;

import dev.thaw.codec.KeyContents;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.latest.Change.Kind;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.Digester;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Tells from a few columns of an archived record what it changes. For one thread. */
final class ChangeDecoder {
  /** Debezium puts this header on the insert with which it follows a changed primary key. */
  private static final String FORMER_KEY = "__debezium.oldkey";

  /** Engines show times from the year 1 to 9999. */
  private static final long MIN_MILLIS = Instant.parse("0001-01-01T00:00:00Z").toEpochMilli();

  private static final long MAX_MILLIS = Instant.parse("9999-12-31T00:00:00Z").toEpochMilli();

  private final ChangeSource source;
  private final UnavailableColumns unavailable;
  private final Digester digester = new Digester();
  private final KeyContents contents;
  private final boolean hasStructuredKeys;
  private final Schema projection;
  private final FieldAccessor partition;
  private final FieldAccessor offset;
  private final FieldAccessor timestamp;
  private final FieldAccessor key;
  private final FieldAccessor value;
  private final FieldAccessor form;
  private final FieldAccessor headers;
  private final FieldAccessor archivedAt;
  private final FieldAccessor error;
  private final FieldAccessor operation;
  private final FieldAccessor eventMicros;
  private final FieldAccessor eventMillis;
  private final List<FieldAccessor> keyColumns;
  private final List<FieldAccessor> keyColumnsBefore;
  private long withoutKey;
  private long undecoded;

  ChangeDecoder(ChangeSource source, UnavailableColumns unavailable) {
    this.source = source;
    this.unavailable = unavailable;
    LatestColumns columns = source.columns();
    PayloadFormat format = source.keyFormat().format();
    hasStructuredKeys = format != PayloadFormat.BYTES && format != PayloadFormat.STRING;
    contents = new KeyContents(source.keyFormat(), source.registry(), source.metadata());
    TableLayout layout = ThawLayout.bind(source.archive());
    List<Integer> keyIds = KeyColumns.ids(columns, source.key());
    List<Integer> keyIdsBefore = KeyColumns.idsBefore(columns, source.key());
    int archivedAtId = columns.sourceId(ThawLayout.ARCHIVED_AT);
    Set<Integer> ids = new HashSet<>(keyIds);
    ids.addAll(keyIdsBefore);
    ids.addAll(List.of(layout.partition(), layout.offset(), layout.timestamp(), layout.key()));
    ids.addAll(List.of(layout.value(), layout.form(), id(ThawLayout.ERROR)));
    if (columns.hasEvents()) {
      ids.addAll(List.of(id("op"), id("ts_us"), id("ts_ms"), layout.headers()));
    }
    if (format.hasSchema()) {
      ids.addAll(List.of(layout.headers(), archivedAtId));
    }
    projection = TypeUtil.select(columns.source(), ids);
    partition = field(layout.partition());
    offset = field(layout.offset());
    timestamp = field(layout.timestamp());
    key = field(layout.key());
    value = field(layout.value());
    form = field(layout.form());
    headers = field(layout.headers());
    archivedAt = field(archivedAtId);
    error = field(id(ThawLayout.ERROR));
    operation = field(columns.hasEvents() ? id("op") : TableLayout.ABSENT);
    eventMicros = field(columns.hasEvents() ? id("ts_us") : TableLayout.ABSENT);
    eventMillis = field(columns.hasEvents() ? id("ts_ms") : TableLayout.ABSENT);
    keyColumns = keyIds.stream().map(this::field).toList();
    keyColumnsBefore = keyIdsBefore.stream().map(this::field).toList();
  }

  /** Hashes a record's key, for the tombstones of a topic whose rows columns identify. */
  static long recordKey(@Nullable Object bytes, Digester digester) {
    return bytes == null ? 0 : digester.add((ByteBuffer) bytes).finish().high();
  }

  /** The columns that a row must have. */
  Schema projection() {
    return projection;
  }

  LatestState.BadRecords badRecords() {
    return new LatestState.BadRecords(withoutKey, undecoded);
  }

  ChangeOrder order(Record row) {
    long millis = eventMillis.get(row) instanceof Long sent ? sent : timestamp.number(row);
    return new ChangeOrder(
        (int) partition.number(row),
        offset.number(row),
        eventMicros.get(row) instanceof Long micros
            ? micros
            : 1000 * Math.min(MAX_MILLIS, Math.max(MIN_MILLIS, millis)));
  }

  /** Passes on the record's changes. It has none if it lacks a key, and two if its key changes. */
  void decode(Record row, ChangeOrder order, long place, Consumer<Change> sink) {
    Object op = operation.get(row);
    if ("t".equals(op)) {
      sink.accept(new Change(Kind.TRUNCATION, null, order, place, 0, 0, null));
      return;
    }
    boolean isTombstone = value.get(row) == null && form.get(row) == null;
    long recordKey = keyColumns.isEmpty() ? 0 : recordKey(key.get(row), digester);
    boolean removes = isTombstone || "d".equals(op);
    Digest before = KeyColumns.digest(keyColumnsBefore, row, digester);
    if (removes && recordKey != 0) {
      // Debezium makes up the values of `before` that the database's log lacks.
      sink.accept(new Change(Kind.RECORD_KEY_REMOVAL, before, order, place, recordKey, 0, null));
      return;
    } else if ("d".equals(op) && keyColumnsBefore.size() < keyColumns.size()) {
      throw new UnusableTableException(
          "a delete has no key, and its `before` lacks the columns %s with the types that they have in `after`. Declare each alike in both, as in `after.day: date` and `before.day: date`"
              .formatted(source.key()));
    }
    Digest identity =
        keyColumns.isEmpty()
            ? ofRecordKey(row)
            : removes ? before : KeyColumns.digest(keyColumns, row, digester);
    if (identity == null) {
      withoutKey++;
    } else if (removes) {
      sink.accept(new Change(Kind.REMOVAL, identity, order, place, recordKey, 0, null));
    } else {
      String notes = (String) error.get(row);
      undecoded += UnavailableColumns.hasOtherError(notes) ? 1 : 0;
      long lacking = unavailable.in(notes);
      boolean hasMoved = before != null && !before.equals(identity);
      Digest former = lacking == 0 ? null : hasMoved ? before : formerKey(row, identity);
      if (hasMoved) {
        sink.accept(new Change(Kind.REMOVAL, before, order, place, recordKey, 0, null));
      }
      sink.accept(new Change(Kind.ROW, identity, order, place, recordKey, lacking, former));
    }
  }

  private @Nullable Digest ofRecordKey(Record row) {
    if (hasStructuredKeys) {
      return digest(contents.of(encodedKey(row)));
    }
    if (!(key.get(row) instanceof ByteBuffer bytes)) {
      return null;
    }
    // An event's key in JSON must match a header that names it, even if `key` has no format.
    boolean mayBeJson =
        source.columns().hasEvents() && bytes.hasRemaining() && bytes.get(bytes.position()) == '{';
    String text = mayBeJson ? contents.ofJson(ByteBuffers.toByteArray(bytes)) : null;
    return text != null ? digest(text) : digester.add(bytes).finish();
  }

  private @Nullable Digest formerKey(Record row, Digest identity) {
    byte[] header = encodedKey(row).header(FORMER_KEY);
    boolean isOfBytes =
        key.get(row) instanceof ByteBuffer bytes && identity.equals(digester.add(bytes).finish());
    return header == null || isOfBytes || !keyColumns.isEmpty()
        ? null
        : digest(contents.ofJson(header));
  }

  private @Nullable Digest digest(@Nullable String text) {
    return text == null ? null : digester.add(text).finish();
  }

  private EncodedRecord encodedKey(Record row) {
    List<Header> all = List.of();
    if (headers.get(row) instanceof List<?> stored && !stored.isEmpty()) {
      all = stored.stream().map(header -> header((Record) header)).toList();
    }
    return new EncodedRecord(
        source.topic(),
        (ByteBuffer) key.get(row),
        null,
        all,
        archivedAt.get(row) instanceof OffsetDateTime time ? time.toInstant() : Instant.EPOCH);
  }

  private static Header header(Record stored) {
    return new RecordHeader(
        (String) stored.get(0), ByteBuffers.toByteArray((ByteBuffer) stored.get(1)));
  }

  private int id(String column) {
    NestedField field = source.columns().source().asStruct().field(column);
    return field == null ? TableLayout.ABSENT : field.fieldId();
  }

  private FieldAccessor field(int id) {
    return FieldAccessor.of(projection, id);
  }
}
