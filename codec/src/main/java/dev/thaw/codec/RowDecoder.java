package dev.thaw.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.columns.mapping.DeclaredColumns;
import dev.thaw.codec.columns.mapping.FieldPath.Root;
import dev.thaw.codec.columns.mapping.JsonSample;
import dev.thaw.codec.columns.mapping.SourceValues;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.columns.table.KeptSchema;
import dev.thaw.codec.columns.table.KeptSchemas;
import dev.thaw.codec.columns.table.OwnedColumns;
import dev.thaw.codec.columns.table.RequiredColumn;
import dev.thaw.codec.columns.table.RowFiller;
import dev.thaw.codec.columns.table.TypedTable;
import dev.thaw.codec.connect.MongoDocuments;
import dev.thaw.codec.connect.UnavailableValues;
import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.format.DecodedValue;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Makes a row of objects from any record, and evolves the table to hold it. {@link PayloadDecoder}
 * reads the key and the value, {@link RowFiller} puts the fields into a row, and {@link TypedTable}
 * commits what the table lacks. This is the slow way to typed columns, and the authority on what
 * they hold. For one thread. {@link TypedColumns} describes the methods that it passes on.
 */
final class RowDecoder {
  /** A row, and what it was made of. That is null if the record could not be read. */
  record DecodedRow(TypedRow row, @Nullable DecodedRecord source) {}

  private final TypedTable table;
  final PayloadColumns keys;
  final PayloadColumns values;
  private final DeclaredColumns declared;
  final boolean infersTypes;
  private final boolean hasTypedValue;
  private final boolean hasLatestRows;
  private boolean isPrepared;

  /** The lowest id of a column that another config declared, which these rows cannot fill. */
  private int firstUnfilled = Integer.MAX_VALUE;

  private Supplier<List<EncodedRecord>> upcoming = List::of;

  RowDecoder(Table table, ColumnSettings settings, SchemaRegistry registry) {
    infersTypes =
        settings.key().format() == PayloadFormat.JSON
            || settings.value().format() == PayloadFormat.JSON;
    this.table = new TypedTable(table, infersTypes);
    declared = new DeclaredColumns(settings.columns(), this.table);
    WriterSchemas schemas = new WriterSchemas(registry, this.table::keptSchemas);
    keys = new PayloadColumns(Root.KEY, settings.key(), settings.columns(), schemas, this.table);
    values =
        new PayloadColumns(Root.VALUE, settings.value(), settings.columns(), schemas, this.table);
    hasTypedValue = settings.value().isTyped();
    hasLatestRows = settings.hasLatestRows();
  }

  /** The same instance until the table's columns change. */
  OwnedColumns columns() {
    return table.columns();
  }

  KeptSchemas keptSchemas() {
    return table.keptSchemas();
  }

  /** See {@link TypedRow#filledThrough}. */
  int filledThrough() {
    return Math.min(firstUnfilled - 1, table.columns().newestReplacement());
  }

  void prepare() {
    if (isPrepared) {
      prepareWithoutRetyping();
      return;
    }
    table.reload();
    table.configure(
        Stream.concat(knownColumns(), values.selector.requiredNestedColumns()).toList(),
        values.selector.otherFields().filter(unused -> hasTypedValue));
    isPrepared = true;
  }

  void prepareWithoutRetyping() {
    require(Stream.empty(), List.of());
    isPrepared = true;
  }

  void prepareOnce() {
    if (!isPrepared) {
      prepare();
    }
  }

  void addInferredColumns(List<EncodedRecord> records) {
    JsonSample sample = new JsonSample(source -> true);
    long bytes = 0;
    for (int i = 0; i < records.size() && bytes < TypedColumns.SAMPLE_BYTES; i++) {
      EncodedRecord record = records.get(i);
      bytes +=
          Stream.of(record.key(), record.value())
              .filter(Objects::nonNull)
              .mapToInt(ByteBuffer::remaining)
              .sum();
      try {
        putFields(read(record), sample);
      } catch (BadRecordException | RegistryUnavailableException e) {
        // The failure is reported when the record itself is decoded.
      }
    }
    require(sample.requiredColumns(), List.of());
  }

  void lookAhead(Supplier<List<EncodedRecord>> records) {
    upcoming = infersTypes ? records : List::of;
  }

  DecodedRow decode(EncodedRecord record) {
    return decode(record, source -> true);
  }

  /** Fills only the top-level columns of the wanted sources. */
  DecodedRow decode(EncodedRecord record, Predicate<String> wanted) {
    prepareOnce();
    DecodedRecord decoded;
    RowFiller row;
    Optional<String> error;
    try {
      decoded = read(record);
      row = row(decoded, wanted);
      error = row.problems();
    } catch (BadRecordException e) {
      decoded = null;
      row = table.columns().newFiller();
      error = Optional.of(e.reason());
    }
    row.put(ColumnNames.ERROR, error.orElse(null), false);
    row.undeclared().ifPresent(column -> firstUnfilled = Math.min(firstUnfilled, column));
    return new DecodedRow(
        new TypedRow(table.columns().schema(), row.record(), error.isPresent(), filledThrough()),
        decoded);
  }

  DecodedRecord read(EncodedRecord record) {
    return new DecodedRecord(record, keys.decoder.decode(record), values.decoder.decode(record));
  }

  /** Fills the wanted sources, once the table has their columns and the record's schemas. */
  RowFiller row(DecodedRecord record, Predicate<String> wanted) {
    if (!keys.isInTable(record.key()) || !values.isInTable(record.value())) {
      requireSchemas(record, Stream.empty());
    }
    RowFiller row = fill(record, wanted);
    if (row.lacksColumn()) {
      List<EncodedRecord> next = upcoming.get();
      upcoming = List::of;
      if (!next.isEmpty()) {
        addInferredColumns(next);
        row = fill(record, wanted);
      }
    }
    if (row.lacksColumn()) {
      JsonSample sample = new JsonSample(wanted);
      putFields(record, sample);
      requireSchemas(record, sample.requiredColumns());
      row = fill(record, wanted);
    }
    if (row.hasUnfitNumber() && !table.columns().pending().sources().isEmpty()) {
      table.keepReplaced();
      row = fill(record, wanted);
    }
    return row;
  }

  private RowFiller fill(DecodedRecord record, Predicate<String> wanted) {
    RowFiller row = table.columns().newFiller();
    SourceValues wantedOnly =
        (source, value, isInferred) -> {
          if (wanted.test(source)) {
            row.put(source, value, isInferred);
          }
        };
    declared.values(record.encoded(), record.key().value(), record.value().value(), wantedOnly);
    putFields(record, wantedOnly);
    return row;
  }

  private void putFields(DecodedRecord record, SourceValues row) {
    SourceValues undeclaredOnly =
        (source, value, isInferred) -> {
          if (!declared.fills(source)) {
            row.put(source, value, isInferred);
          }
        };
    if (record.key().value() != null) {
      keys.selector.values(record.key().decoded(), undeclaredOnly);
    }
    if (record.value().value() != null) {
      DecodedValue value = record.value().decoded();
      // Nothing else shows that a flattened event without a schema is Debezium's.
      if (hasLatestRows && value.value() instanceof StructValue fields && fields.isSchemaless()) {
        value = new DecodedValue(value.shape(), UnavailableValues.marked(fields));
      }
      values.selector.values(value, undeclaredOnly);
    }
    if (hasLatestRows) {
      row.put(
          ColumnNames.DOCUMENT, MongoDocuments.in(record.value().value(), RowDecoder::parse), true);
    }
  }

  private static @Nullable Object parse(String json) {
    try {
      return JsonReader.parse(ByteBuffer.wrap(json.getBytes(UTF_8)));
    } catch (BadRecordException e) {
      return new InvalidValue(e.reason());
    }
  }

  private Stream<RequiredColumn> knownColumns() {
    return Stream.of(
            Stream.of(
                new RequiredColumn(ColumnNames.ERROR, new ValueShape.Declared(ValueShape.STRING))),
            declared.requiredColumns(),
            undeclaredOnly(Stream.concat(keys.knownColumns(), values.knownColumns())))
        .flatMap(columns -> columns);
  }

  private Stream<RequiredColumn> undeclaredOnly(Stream<RequiredColumn> required) {
    return required.filter(column -> !declared.fills(column.source()));
  }

  private void requireSchemas(DecodedRecord record, Stream<RequiredColumn> inferred) {
    require(
        Stream.of(keys.columnsOf(record.key()), values.columnsOf(record.value()), inferred)
            .flatMap(columns -> columns),
        Stream.of(record.key(), record.value())
            .flatMap(payload -> Stream.ofNullable(payload.writer()))
            .toList());
    keys.markInTable(record.key());
    values.markInTable(record.value());
  }

  private void require(Stream<RequiredColumn> required, List<KeptSchema> schemas) {
    OwnedColumns columns = table.columns();
    KeptSchemas kept = table.keptSchemas();
    table.require(Stream.concat(knownColumns(), undeclaredOnly(required)).toList(), schemas);
    // Another process may have dropped a column or schema that an earlier record added.
    if (table.columns() != columns || table.keptSchemas() != kept) {
      keys.forgetTable();
      values.forgetTable();
    }
    if (!table.columns().pending().includes(firstUnfilled)) {
      firstUnfilled = Integer.MAX_VALUE;
    }
  }
}
