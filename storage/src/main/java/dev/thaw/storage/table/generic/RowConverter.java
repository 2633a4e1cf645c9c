package dev.thaw.storage.table.generic;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.record.BinaryKeyHeader;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.table.layout.TableLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Makes a Kafka record from a generic row that has the columns of a layout. */
public final class RowConverter {
  /** Rebuilds the bytes of a key or a value from a row's typed columns. */
  public interface Fallback {
    Fallback NONE = row -> null;

    @Nullable ByteBuffer bytes(Record row);
  }

  private static final Header[] NO_HEADERS = {};

  private final RecordPositionReader positions;
  private final Set<Integer> storedFields;
  private final FieldAccessor timestampTypes;
  private final FieldAccessor leaderEpochs;
  private final FieldAccessor keys;
  private final FieldAccessor values;
  private final FieldAccessor forms;
  private final FieldAccessor headers;
  private final FieldAccessor headerKeys;
  private final FieldAccessor headerValues;
  private final FieldAccessor headerKeyBytes;
  private final Fallback keyFallback;
  private final Fallback valueFallback;

  public RowConverter(Schema projection, TableLayout layout) {
    this(projection, layout, Fallback.NONE, Fallback.NONE);
  }

  public RowConverter(
      Schema projection, TableLayout layout, Fallback keyFallback, Fallback valueFallback) {
    this.positions = new RecordPositionReader(projection, layout);
    this.storedFields = onlyStored(projection, layout);
    this.timestampTypes = FieldAccessor.of(projection, layout.timestampType());
    this.leaderEpochs = FieldAccessor.of(projection, layout.leaderEpoch());
    this.keys = FieldAccessor.of(projection, layout.key());
    this.values = FieldAccessor.of(projection, layout.value());
    this.forms = FieldAccessor.of(projection, layout.form());
    this.headers = FieldAccessor.of(projection, layout.headers());
    Schema header =
        projection.findType(layout.headers()) instanceof Types.ListType list
            ? new Schema(list.elementType().asStructType().fields())
            : new Schema();
    this.headerKeys = FieldAccessor.of(header, layout.headerKey());
    this.headerValues = FieldAccessor.of(header, layout.headerValue());
    this.headerKeyBytes = FieldAccessor.of(header, layout.headerKeyBytes());
    this.keyFallback = keyFallback;
    this.valueFallback = valueFallback;
  }

  public RecordPositionReader positions() {
    return positions;
  }

  /** The fields whose bytes go into a record as they are, even a string that is not UTF-8. */
  public Set<Integer> storedFields() {
    return storedFields;
  }

  /** A row that is stored once must have been through a {@link ValueRestorer}. */
  public KafkaRecord convert(Record row) {
    ByteBuffer key = FieldAccessor.bytes(keys.get(row));
    ByteBuffer value = FieldAccessor.bytes(values.get(row));
    if (value == null && forms.get(row) != null) {
      throw new IllegalStateException(
          "a row has a form, although its file's statistics say that none has");
    }
    return new KafkaRecord(
        positions.offset(row),
        positions.timestamp(row),
        isLogAppendTime(timestampTypes.get(row)),
        (int) leaderEpochs.number(row),
        key != null ? key : keyFallback.bytes(row),
        value != null ? value : valueFallback.bytes(row),
        headers(headers.get(row)));
  }

  /** Makes the key from typed columns alone. */
  public @Nullable ByteBuffer rebuiltKey(Record row) {
    return keyFallback.bytes(row);
  }

  /** Makes the value from typed columns alone. */
  public @Nullable ByteBuffer rebuiltValue(Record row) {
    return valueFallback.bytes(row);
  }

  /** A field that is also part of a rebuilt key or value must be text there. */
  private static Set<Integer> onlyStored(Schema projection, TableLayout layout) {
    Set<Integer> typed =
        Stream.concat(layout.typedKey().stream(), layout.typedValue().stream())
            .flatMap(payload -> payload.fieldIds().stream())
            .collect(toSet());
    Schema rebuilt = TypeUtil.select(projection, typed);
    return Stream.of(layout.key(), layout.value(), layout.headerKey(), layout.headerValue())
        .filter(id -> rebuilt.findField(id) == null)
        .collect(toSet());
  }

  private static boolean isLogAppendTime(@Nullable Object type) {
    return type instanceof Number id
        ? id.longValue() == TimestampType.LOG_APPEND_TIME.id
        : type instanceof String name && name.regionMatches(true, 0, "L", 0, 1);
  }

  private Header[] headers(@Nullable Object stored) {
    List<Header> all = new ArrayList<>();
    if (stored instanceof Map<?, ?> map) {
      map.forEach((key, value) -> add(all, key, value));
    } else if (stored instanceof List<?> list) {
      for (Object element : list) {
        if (element instanceof Record header) {
          Object exact = headerKeyBytes.get(header);
          add(all, exact != null ? exact : headerKeys.get(header), headerValues.get(header));
        }
      }
    }
    return all.toArray(NO_HEADERS);
  }

  /** Kafka has no header without a key. */
  private static void add(List<Header> all, @Nullable Object key, @Nullable Object value) {
    if (key != null) {
      byte[] content = Utils.toNullableArray(FieldAccessor.bytes(value));
      all.add(
          key instanceof ByteBuffer bytes
              ? BinaryKeyHeader.of(bytes, content)
              : new RecordHeader(key.toString(), content));
    }
  }
}
