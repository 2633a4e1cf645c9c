package dev.thaw.codec;

import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.mapping.FieldPath.Root;
import dev.thaw.codec.mapping.MappedColumn;
import dev.thaw.codec.table.ColumnNames;
import dev.thaw.codec.table.KeptSchema;
import dev.thaw.codec.table.KeptSchemas;
import dev.thaw.codec.table.Need;
import dev.thaw.codec.table.OwnedColumns;
import dev.thaw.codec.table.Row;
import dev.thaw.codec.table.TypedTable;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.Table;

/**
 * Makes the typed columns of one topic's records, and gives its table the columns that they need.
 * For one thread. Its commits refresh the table that it was given.
 *
 * <p>A record archived before this object was made counts as an old row: its schema is the one that
 * the table kept at that time, whatever the registry says now.
 */
public final class TypedColumns {
  private final TypedTable table;
  private final Side keys;
  private final Side values;

  /** The mapped columns whose type does not depend on the data. */
  private final List<MappedColumn> declared;

  private boolean isPrepared;

  public TypedColumns(Table table, ColumnSettings settings, SchemaRegistry registry) {
    declared = settings.columns().stream().filter(column -> column.type().isPresent()).toList();
    List<Need> always = new ArrayList<>();
    always.add(new Need(ColumnNames.ERROR, Shape.STRING, Need.Origin.DECLARED));
    for (MappedColumn column : declared) {
      always.add(
          new Need(
              column.name(),
              new Shape.Scalar(column.type().orElseThrow().type()),
              Need.Origin.DECLARED));
    }
    this.table = new TypedTable(table, always);
    WriterSchemas schemas = new WriterSchemas(registry, this.table::keptSchemas);
    keys = new Side(Root.KEY, settings.key(), settings.columns(), schemas);
    values = new Side(Root.VALUE, settings.value(), settings.columns(), schemas);
  }

  /**
   * Takes in the table's current schema, and adds the columns that are known without a record. It
   * commits nothing if none is missing.
   */
  public void prepare() {
    require(Stream.empty(), List.of());
    isPrepared = true;
  }

  /**
   * Before it returns, the table has the row's columns and the record's schemas. A failure of the
   * catalog is thrown, and the call can be repeated.
   *
   * @throws RegistryUnavailableException if the record needs a schema that cannot be had now
   */
  public TypedRow decode(EncodedRecord record) {
    if (!isPrepared) {
      prepare();
    }
    try {
      Row row = row(keys.decoder.decode(record), values.decoder.decode(record), record);
      return finish(row, row.problems());
    } catch (BadRecordException e) {
      return finish(table.columns().newRow(), Optional.of(e.reason()));
    }
  }

  private Row row(Payload key, Payload value, EncodedRecord record) {
    if (!keys.isSettled(key) || !values.isSettled(value)) {
      requireSchemas(key, value, Stream.empty());
    }
    Row row = fill(key, value, record);
    if (row.lacksColumn()
        && (keys.isInferred || values.isInferred)
        && table.columns().hasRoomToInfer()) {
      requireSchemas(
          key, value, Stream.concat(keys.inferredNeeds(key), values.inferredNeeds(value)));
      return fill(key, value, record);
    }
    return row;
  }

  private Row fill(Payload key, Payload value, EncodedRecord record) {
    Row row = table.columns().newRow();
    for (MappedColumn column : declared) {
      row.put(column.name(), column.read(key.value(), value.value(), record));
    }
    keys.selection.values(key.value(), row::put);
    values.selection.values(value.value(), row::put);
    return row;
  }

  private TypedRow finish(Row row, Optional<String> error) {
    error.ifPresent(reason -> row.put(ColumnNames.ERROR, reason));
    return new TypedRow(table.columns().schema(), row.record(), error.isPresent());
  }

  private void requireSchemas(Payload key, Payload value, Stream<Need> inferred) {
    require(
        Stream.of(keys.needs(key), values.needs(value), inferred).flatMap(needs -> needs),
        Stream.of(key, value).flatMap(payload -> Stream.ofNullable(payload.writer())).toList());
    keys.settle(key);
    values.settle(value);
  }

  private void require(Stream<Need> needs, List<KeptSchema> schemas) {
    OwnedColumns columns = table.columns();
    KeptSchemas kept = table.keptSchemas();
    table.require(
        Stream.of(keys.known.stream(), values.known.stream(), needs).flatMap(some -> some).toList(),
        schemas);
    // Someone may have dropped what an earlier record added.
    if (table.columns() != columns || table.keptSchemas() != kept) {
      keys.unsettle();
      values.unsettle();
    }
  }
}
