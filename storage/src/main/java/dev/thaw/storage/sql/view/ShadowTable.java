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
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;

/**
 * An in-memory copy of the real table's metadata, plus the columns that only Kafka's records need
 * so far. Hot files are written through it, so the real table never changes. They are valid only
 * under its field ids, and are given up with it when the real table's ids differ. Not thread-safe.
 */
final class ShadowTable {
  private static final Map<String, String> WRITING =
      Map.of(
          TableProperties.MANIFEST_MERGE_ENABLED,
          "false",
          TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
          String.valueOf(4 << 20));

  /** Everything that decides what a field id means, and which kind of file may delete rows. */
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
      TableMetadata source,
      Function<MetadataJson, TableMetadata> withSchema,
      ScratchFolder scratch,
      String folder,
      FileIO io) {
    TableMetadata metadata = withSchema.apply(stripped(source, source.properties()));
    this.operations = new ScratchTable(scratch, folder, metadata, io);
    this.real = source;
  }

  /** Takes in the real table's metadata. Returns false if the field ids no longer agree. */
  boolean refresh(TableMetadata source, FileIO io) {
    TableMetadata own = metadata();
    Columns theirs = Columns.of(source);
    if (!theirs.equals(Columns.of(real)) && !theirs.equals(Columns.of(own))) {
      return false;
    }
    if (!Objects.equals(source.metadataFileLocation(), real.metadataFileLocation())) {
      // Thaw's own properties say how the shadow's typed columns were made, so they must stay.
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
   * Returns metadata in which replacement columns have their final names. The shadow table keeps
   * that schema too, so that its id is never used for another.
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

  /** Rows that were written while this id was lower lack a replacement column. */
  int newestReplacement() {
    return ColumnChanges.of(metadata()).newestColumn();
  }

  /** Returns the real table's properties. */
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
