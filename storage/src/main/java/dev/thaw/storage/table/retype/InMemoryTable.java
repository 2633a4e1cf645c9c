package dev.thaw.storage.table.retype;

import dev.thaw.storage.table.layout.ThawLayout;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.inmemory.InMemoryFileIO;

/** A table's metadata in memory, on which to try what typing would do to the real one. */
public final class InMemoryTable extends StaticTableOperations {
  private TableMetadata metadata;

  private InMemoryTable(TableMetadata metadata) {
    super(metadata, new InMemoryFileIO(), null);
    this.metadata = metadata;
  }

  public static Table of(Table table) {
    return of(((HasTableOperations) table).operations().current(), table.name());
  }

  public static Table of(TableMetadata table, String name) {
    // The copy has no metadata location, which keeps its new columns out of the log.
    TableMetadata copy =
        table.metadataFileLocation() == null
            ? table
            : TableMetadataParser.fromJson(TableMetadataParser.toJson(table));
    return new BaseTable(new InMemoryTable(copy), name);
  }

  /** A table as the archiver would create it. */
  public static Table ofNew() {
    return new BaseTable(new InMemoryTable(ThawLayout.emptyTable()), "new");
  }

  @Override
  public TableMetadata current() {
    return metadata;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata changed) {
    metadata = changed;
  }
}
