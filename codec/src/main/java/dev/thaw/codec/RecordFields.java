package dev.thaw.codec;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.columns.mapping.EmbeddedJson;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.ColumnReplacement;
import dev.thaw.codec.columns.table.KeptSchemas;
import dev.thaw.codec.columns.table.OwnedColumns;
import dev.thaw.codec.format.EncodedRecord;
import java.util.function.Predicate;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;

/**
 * Gives single fields of one record after another: as the archiver would put them into a column, or
 * as the record has them. For one thread.
 */
public final class RecordFields {
  private final TableOperations table;
  private final RowDecoder decoder;
  private final Predicate<String> wanted;
  private final EmbeddedJson embedded = new EmbeddedJson();
  private RowDecoder.@Nullable DecodedRow last;

  /**
   * @param scratch a copy of the archive's metadata in memory, which the records may change
   * @param wanted picks the columns to fill, by the sources of the top-level ones
   */
  public RecordFields(
      Table scratch, ColumnSettings settings, SchemaRegistry registry, Predicate<String> wanted) {
    this.table = ((HasTableOperations) scratch).operations();
    this.decoder = new RowDecoder(scratch, settings, registry);
    this.wanted = wanted;
    decoder.prepare();
  }

  /** The writer schemas that the scratch table keeps. */
  public KeptSchemas keptSchemas() {
    return decoder.keptSchemas();
  }

  /** The scratch table's typed columns. It is the same instance until they change. */
  public OwnedColumns columns() {
    return decoder.columns();
  }

  /**
   * Decodes the next record, and returns false if it cannot be decoded.
   *
   * @throws RegistryUnavailableException if it needs a schema that cannot be had now
   */
  public boolean read(EncodedRecord record) {
    last = decoder.decode(record, wanted);
    return last.source() != null;
  }

  /** Returns the last record's row, which has the schema of {@link #columns}. */
  public Record row() {
    return requireNonNull(last).row().values();
  }

  /** Returns the id of the field that has taken this one's place since, or else the same id. */
  public int successorOf(int fieldId) {
    int id = fieldId;
    for (ColumnReplacement replacement : ColumnChanges.of(table.current()).pending()) {
      id = replacement.replaces().contains(id) ? replacement.column() : id;
    }
    return id;
  }

  /** Returns what the last record's key or value has at a path. It must have been decoded. */
  public @Nullable Object at(FieldPath path) {
    DecodedRecord record = requireNonNull(requireNonNull(last).source());
    return path.valueIn(
        (path.root() == FieldPath.Root.KEY ? record.key() : record.value()).value(), embedded);
  }
}
