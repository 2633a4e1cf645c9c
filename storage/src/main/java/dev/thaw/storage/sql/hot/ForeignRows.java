package dev.thaw.storage.sql.hot;

import static dev.thaw.storage.table.layout.TableLayout.ABSENT;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.ForeignPayloadDecoder;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.BinaryKeyHeader;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TypedPayload;
import dev.thaw.storage.table.write.RawRowBuilder;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Puts a record into the columns of another writer's layout. All other columns stay null. */
final class ForeignRows {
  private static final int MAX_PROBLEMS = 5;

  private final Schema schema;
  private final Record empty;
  private final List<BiConsumer<ConsumerRecord<ByteBuffer, ByteBuffer>, Record>> fillers =
      new ArrayList<>();
  private final Set<String> problems = new LinkedHashSet<>();
  private final FieldAccessor error;
  private int problemCount;

  ForeignRows(Schema schema, TableLayout layout, ColumnSettings columns, SchemaRegistry registry) {
    this.schema = schema;
    this.empty = GenericRecord.create(schema);
    Types.NestedField errors = schema.findField(ThawLayout.ERROR);
    int errorId =
        errors != null && errors.type().equals(Types.StringType.get()) ? errors.fieldId() : ABSENT;
    this.error = FieldAccessor.of(schema, errorId);
    layout.topic().ifPresent(topic -> column(topic.column(), (record, type) -> topic.name()));
    column(layout.partition(), (record, type) -> number(record.partition(), type));
    column(layout.offset(), (record, type) -> number(record.offset(), type));
    column(layout.timestamp(), (record, type) -> time(record.timestamp(), type));
    column(
        layout.timestampType(),
        (record, type) ->
            type.typeId() == Type.TypeID.STRING
                ? record.timestampType().name
                : number(record.timestampType().id, type));
    column(layout.headers(), (record, type) -> headers(record, type, layout));
    payload(FieldPath.Root.KEY, layout.key(), layout.typedKey(), columns.key(), registry);
    payload(FieldPath.Root.VALUE, layout.value(), layout.typedValue(), columns.value(), registry);
  }

  Record of(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    Record row = empty.copy();
    problems.clear();
    fillers.forEach(filler -> filler.accept(record, row));
    error.set(row, problems.isEmpty() ? null : String.join("; ", problems));
    return row;
  }

  private interface Source {
    @Nullable Object get(ConsumerRecord<ByteBuffer, ByteBuffer> record, Type type);
  }

  private void column(int id, Source source) {
    if (id != ABSENT) {
      FieldAccessor accessor = FieldAccessor.of(schema, id);
      Type type = schema.findType(id);
      fillers.add((record, row) -> accessor.set(row, source.get(record, type)));
    }
  }

  private void payload(
      FieldPath.Root root,
      int raw,
      Optional<TypedPayload> typed,
      PayloadSettings settings,
      SchemaRegistry registry) {
    Function<ConsumerRecord<ByteBuffer, ByteBuffer>, @Nullable ByteBuffer> payload =
        root == FieldPath.Root.KEY ? ConsumerRecord::key : ConsumerRecord::value;
    List<Integer> ids = typed.map(TypedPayload::fieldIds).orElse(List.of());
    if (ids.isEmpty()) {
      column(raw, (record, type) -> bytes(payload.apply(record), type));
      return;
    }
    if (!settings.isTyped()) {
      throw new UnusableTableException(
          "its table keeps the %1$s in typed columns, so set `%1$s:` to the format that Kafka has it in"
              .formatted(root));
    }
    boolean isWhole = typed.orElseThrow().fields().isEmpty();
    List<FieldAccessor> accessors = ids.stream().map(id -> FieldAccessor.of(schema, id)).toList();
    List<Types.NestedField> fields = ids.stream().map(schema::findField).toList();
    Types.NestedField target =
        isWhole
            ? fields.get(0)
            : Types.NestedField.optional(0, root.toString(), Types.StructType.of(fields));
    ForeignPayloadDecoder decoder = new ForeignPayloadDecoder(root, settings, registry);
    FieldAccessor rawAccessor = FieldAccessor.of(schema, raw);
    fillers.add(
        (record, row) -> {
          int before = problemCount;
          Object value =
              decoder.decode(EncodedRecord.of(record, Instant.now()), target, this::note);
          for (int i = 0; value != null && i < accessors.size(); i++) {
            accessors.get(i).set(row, isWhole ? value : ((Record) value).get(i));
          }
          // Writers with both raw and typed columns keep the bytes only if decoding loses
          // something.
          if (problemCount != before && raw != ABSENT) {
            rawAccessor.set(row, bytes(payload.apply(record), schema.findType(raw)));
          }
        });
  }

  private void note(String problem) {
    problemCount++;
    if (problems.size() < MAX_PROBLEMS) {
      problems.add(problem);
    }
  }

  private static Object headers(
      ConsumerRecord<ByteBuffer, ByteBuffer> record, Type type, TableLayout layout) {
    if (type instanceof Types.MapType map) {
      Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
      for (Header header : record.headers()) {
        entries.put(key(header, map.keyType()), value(header, map.valueType()));
      }
      return entries;
    }
    Types.StructType element = type.asListType().elementType().asStructType();
    Types.NestedField key = element.field(layout.headerKey());
    Types.NestedField value = element.field(layout.headerValue());
    Types.NestedField keyBytes = element.field(layout.headerKeyBytes());
    List<Record> entries = new ArrayList<>();
    for (Header header : record.headers()) {
      Record entry = GenericRecord.create(element);
      entry.setField(key.name(), key(header, key.type()));
      entry.setField(value.name(), value(header, value.type()));
      if (keyBytes != null && header instanceof BinaryKeyHeader) {
        entry.setField(keyBytes.name(), key(header, keyBytes.type()));
      }
      entries.add(entry);
    }
    return entries;
  }

  private static @Nullable Object key(Header header, Type type) {
    return bytes(BinaryKeyHeader.keyBytes(header), type);
  }

  private static @Nullable Object value(Header header, Type type) {
    return bytes(Utils.wrapNullable(header.value()), type);
  }

  private static @Nullable Object bytes(@Nullable ByteBuffer bytes, Type type) {
    return bytes != null && type.typeId() == Type.TypeID.STRING ? Utils.utf8(bytes) : bytes;
  }

  private static Object number(long value, Type type) {
    return type.typeId() == Type.TypeID.LONG ? (Object) value : (Object) Math.toIntExact(value);
  }

  private static @Nullable Object time(long millis, Type type) {
    if (type.typeId() == Type.TypeID.LONG) {
      return millis;
    }
    OffsetDateTime time = RawRowBuilder.timeOf(millis);
    // A long of nanoseconds cannot hold a time after 2262.
    if (time == null
        || (type instanceof Types.TimestampNanoType
            && Math.abs(millis) > Long.MAX_VALUE / 1_000_000)) {
      return null;
    } else if (type.typeId() == Type.TypeID.DATE) {
      return time.toLocalDate();
    }
    return type.equals(Types.TimestampType.withZone())
            || type.equals(Types.TimestampNanoType.withZone())
        ? time
        : time.toLocalDateTime();
  }
}
