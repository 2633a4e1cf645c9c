package dev.thaw.storage.replay.changelog;

import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.codec.encode.RebuildException;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.condition.ConditionException;
import dev.thaw.storage.condition.ConditionParser;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.filter.BoundFilter;
import dev.thaw.storage.replay.filter.RowSearch;
import dev.thaw.storage.replay.filter.SourceTable;
import dev.thaw.storage.replay.load.PayloadEncoding;
import dev.thaw.storage.replay.load.RecordShape;
import dev.thaw.storage.replay.load.RecordShapeFactory;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.RebuildSettings.PayloadRule;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.diff.RowDigester;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.TableLayout;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads the source's rows under one schema, and makes their keys and values. For one thread. */
final class KeyedRows {
  private final Schema schema;
  private final RecordShape records;
  private final ChangelogState.Shape shape;
  private final Optional<RowSearch> where;
  private final List<FieldAccessor> keyColumns;
  private final Set<Integer> textFields;
  private final RowDigester digester;

  /** It may wait for the registry. {@code last} is how the changelog's rows were last encoded. */
  KeyedRows(
      ChangelogContract contract,
      PayloadEncoders encoders,
      Table table,
      Optional<ChangelogState.Shape> last) {
    TableBinding source = contract.source();
    schema = contract.schema(table);
    TableColumns columns = new TableColumns(table, schema);
    List<Integer> key = contract.key(columns);
    PayloadRule keyRule =
        contract
            .rebuild()
            .key()
            .orElse(PayloadRule.DEFAULT)
            .withColumns(ChangelogContract.names(schema, key));
    // A key whose bytes changed with its subject's version would be another key.
    Optional<PayloadRule> pinned =
        last.filter(earlier -> SchemaChanges.hasSameKey(earlier, schema, key))
            .map(earlier -> pinned(keyRule, earlier));
    records =
        new RecordShapeFactory(encoders, source.topic(), columns)
            .shape(
                LayoutDetector.named(columns, source.settings().layout(), source.topic()).layout(),
                Optional.of(
                    new RebuildSettings(
                        Optional.of(pinned.orElse(keyRule)), contract.rebuild().value())));
    shape =
        new ChangelogState.Shape(
            source.id().toString(),
            table.uuid().toString(),
            SchemaParser.toJson(schema),
            key,
            records.key().orElseThrow().settings().format().toString(),
            schemaId(records.key()),
            schemaId(records.value()));
    where = contract.changes().where().map(text -> bind(text, source, table, schema));
    Schema projection = records.projection();
    keyColumns = key.stream().map(id -> FieldAccessor.of(projection, id)).toList();
    textFields =
        schema.idToName().keySet().stream()
            .filter(id -> schema.findType(id).typeId() == Type.TypeID.STRING)
            .collect(toSet());
    digester = RowDigester.byFieldName(projection);
  }

  ChangelogState.Shape shape() {
    return shape;
  }

  /** Tells a user how keys and values are made. */
  List<String> notes() {
    return records.notes();
  }

  /** Whether it is still right for the table, and makes the keys that the changelog has. */
  boolean fits(Table table, Schema current, ChangelogState.Shape last) {
    return shape.tableUuid().equals(table.uuid().toString())
        && schema.sameSchema(current)
        && (!SchemaChanges.hasSameKey(last, schema, shape.key())
            || SchemaChanges.encodesKeysAlike(last, shape));
  }

  /** Passes on the file's rows that are not deleted, and that meet {@code where}. */
  void read(Table table, IndexedFile file, Consumer<Record> sink) {
    GenericReader reader = new GenericReader(table, table.io(), schema);
    Range bytes = new Range(0, file.file().fileSizeInBytes());
    RoaringBitmap matches =
        where.map(test -> test.matchingRows(reader, file, bytes, textFields)).orElse(null);
    if (matches != null && matches.isEmpty()) {
      return;
    }
    AtomicInteger next = new AtomicInteger();
    // Text that is not UTF-8 is one row's fault, and must not make its whole file unreadable.
    reader.read(
        file,
        0,
        bytes.size(),
        records.projection(),
        textFields,
        row -> {
          if (matches == null || matches.contains(next.getAndIncrement())) {
            sink.accept(row);
          }
        });
  }

  Digest digest(Record row) {
    return digester.of(row);
  }

  /** Returns null if all the key's columns are, or if they cannot be encoded. */
  @Nullable ByteBuffer key(Record row) {
    boolean hasValue = false;
    for (int i = 0; i < keyColumns.size(); i++) {
      Object value = keyColumns.get(i).get(row);
      if (hasBrokenText(records.projection().findType(shape.key().get(i)), value)) {
        return null;
      }
      hasValue |= value != null;
    }
    try {
      return hasValue ? records.converter().rebuiltKey(row) : null;
    } catch (RebuildException e) {
      return null;
    }
  }

  /** Throws a {@link RebuildException} if the row cannot be encoded. */
  @Nullable ByteBuffer value(Record row) {
    if (hasBrokenText(records.projection().asStruct(), row)) {
      throw new RebuildException("a string column holds bytes that are not UTF-8");
    }
    return records.converter().rebuiltValue(row);
  }

  /** Kafka Streams stops at a record without a timestamp, so such a row gets {@code otherwise}. */
  long timestamp(Record row, long otherwise) {
    long own = records.converter().positions().timestamp(row);
    return own < 0 ? otherwise : own;
  }

  private static boolean hasBrokenText(Type type, @Nullable Object value) {
    if (value instanceof Record struct) {
      for (int i = 0; i < type.asStructType().fields().size(); i++) {
        if (hasBrokenText(type.asStructType().fields().get(i).type(), struct.get(i))) {
          return true;
        }
      }
    } else if (value instanceof List<?> list) {
      return list.stream().anyMatch(each -> hasBrokenText(type.asListType().elementType(), each));
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .anyMatch(
              entry ->
                  hasBrokenText(type.asMapType().keyType(), entry.getKey())
                      || hasBrokenText(type.asMapType().valueType(), entry.getValue()));
    }
    return value instanceof ByteBuffer && type.typeId() == Type.TypeID.STRING;
  }

  private static PayloadRule pinned(PayloadRule rule, ChangelogState.Shape last) {
    return rule.as(
        Arrays.stream(PayloadFormat.values())
            .filter(format -> format.toString().equals(last.keyFormat()))
            .findFirst()
            .orElseThrow(),
        last.keySchemaId() < 0 ? OptionalInt.empty() : OptionalInt.of(last.keySchemaId()));
  }

  private static int schemaId(Optional<PayloadEncoding> side) {
    return side.orElseThrow().schemaId().orElse(-1);
  }

  private static RowSearch bind(String where, TableBinding source, Table table, Schema schema) {
    try {
      return new RowSearch(
          new BoundFilter(
              new FilterSettings(
                  source.topic(),
                  source.topic(),
                  Optional.of(source),
                  ConditionParser.parse(where),
                  Optional.empty(),
                  ColumnSettings.NONE),
              Optional.of(
                  new SourceTable(
                      SourceTable.Kind.TABLE_TOPIC,
                      ((HasTableOperations) table).operations().current(),
                      schema,
                      TableLayout.NONE)),
              new SchemaRegistry(Optional.empty())),
          schema);
    } catch (ConditionException e) {
      throw new UnusableTableException("`where`, " + e.getMessage());
    }
  }
}
