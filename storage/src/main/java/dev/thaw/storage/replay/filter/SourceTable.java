package dev.thaw.storage.replay.filter;

import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.ColumnSources;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;

/** The table of a filter's source. {@code schema} is that of the snapshot which is served. */
public record SourceTable(Kind kind, TableMetadata metadata, Schema schema, TableLayout layout) {
  /** Says where the truth about a field is. */
  public enum Kind {
    /** The record's bytes have it, and the archiver has copied it into a column. */
    ARCHIVE,
    /** Another writer's columns have it for cold records, and the bytes for hot ones. */
    FOREIGN,
    /** Only the columns have it. */
    TABLE_TOPIC
  }

  /** Is equal for tables to which a condition binds alike. */
  public List<Object> version() {
    return List.of(
        String.valueOf(metadata.uuid()),
        schema.schemaId(),
        layout,
        metadata.property(ColumnSources.PROPERTY, ""),
        metadata.property(ColumnChanges.PROPERTY, ""),
        // A writer schema that the table keeps is a new property.
        metadata.properties().size());
  }
}
