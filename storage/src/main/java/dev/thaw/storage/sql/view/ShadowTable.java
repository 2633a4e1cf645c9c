package dev.thaw.storage.sql.view;

import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.codec.columns.table.ColumnReplacement;
import dev.thaw.codec.columns.table.ColumnSources;
import dev.thaw.codec.columns.table.NameHandover;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.scratch.ScratchTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;

/**
 * A table in memory that follows the real one, and has the columns that hot records need beyond it.
 * With it go the scratch files that were written under its field ids. For one thread.
 */
final class ShadowTable {
  private static final Map<String, String> WRITING =
      Map.of(
          TableProperties.MANIFEST_MERGE_ENABLED,
          "false",
          TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
          String.valueOf(4 << 20));

  /** All that decides what a field id means, and which kind of file may delete rows. */
  private record Columns(
      String table, Types.StructType fields, int lastId, String sources, int version) {
    static Columns of(TableMetadata table) {
      return new Columns(
          String.valueOf(table.uuid()),
          table.schema().asStruct(),
          table.lastColumnId(),
          table.property(ColumnSources.PROPERTY, ""),
          table.formatVersion());
    }
  }

  private final ScratchTable operations;
  private TableMetadata real;

  ShadowTable(
      TableMetadata source, TableKind kind, ScratchFolder scratch, String folder, FileIO io) {
    TableMetadata metadata =
        kind.withHotSchema(stripped(source, source.properties()), source.schema());
    this.operations = new ScratchTable(scratch, folder, metadata, io);
    this.real = source;
  }

  /** Takes in the real table's state. Returns false if its field ids no longer agree with these. */
  boolean refresh(TableMetadata source, FileIO io) {
    TableMetadata own = metadata();
    Columns theirs = Columns.of(source);
    if (!theirs.equals(Columns.of(real)) && !theirs.equals(Columns.of(own))) {
      return false;
    }
    if (!Objects.equals(source.metadataFileLocation(), real.metadataFileLocation())) {
      // Typing keeps its notes in properties.
      Map<String, String> properties = new HashMap<>(own.properties());
      properties.keySet().removeIf(key -> !key.startsWith("thaw."));
      source.properties().forEach(properties::putIfAbsent);
      own = stripped(source, properties).columnsOf(own).build();
      real = source;
    }
    operations.replace(own, io);
    return true;
  }

  Table table() {
    return operations.table();
  }

  TableMetadata metadata() {
    return operations.current();
  }

  /**
   * The metadata in which the columns that are to replace others have their names. The draft keeps
   * that schema too, so that its id never stands for another.
   */
  TableMetadata withNamesGiven() {
    TableMetadata own = metadata();
    List<ColumnReplacement> pending = ColumnChanges.of(own).pending();
    if (pending.isEmpty()) {
      return own;
    }
    TableMetadata named = NameHandover.give(own, pending);
    operations.commit(own, TableMetadata.buildFrom(own).addSchema(named.schema()).build());
    return named;
  }

  /** Rows that were typed while this was lower lack a column that has since replaced another. */
  int newestReplacement() {
    return ColumnChanges.of(metadata()).newestColumn();
  }

  /** The real table's. */
  Map<String, String> properties() {
    return real.properties();
  }

  private static MetadataJson stripped(TableMetadata source, Map<String, String> properties) {
    Map<String, String> writing = new HashMap<>(properties);
    writing.putAll(WRITING);
    return new MetadataJson(source)
        .forScratchFiles()
        .snapshots(Stream.ofNullable(source.currentSnapshot()).toList())
        .set("properties", writing);
  }
}
