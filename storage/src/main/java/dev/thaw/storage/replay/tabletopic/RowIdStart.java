package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.replay.tabletopic.sidecar.NumberWriter;
import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.storage.table.offsets.TableOffsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/**
 * Gives each row its row id as its number, where a ledger with {@code row-ids} lists no files yet:
 * at first use, and in version 1. The ledger numbers the rows from there on.
 */
record RowIdStart(Table table, OffsetScanner scanner, SidecarFolder sidecars) {

  /** Starts at the entry's snapshot if that is still there, so that no later update is missed. */
  LedgerEntry adopt(
      LedgerEntry entry, Snapshot target, Schema schema, RecordShapeHistory.Latest shape) {
    Snapshot start = requireNonNullElse(table.snapshot(entry.snapshot()), target);
    TableLayout layout = shape.records().layout().numberedBy(MetadataColumns.ROW_ID.fieldId());
    TableOffsets ids =
        scanner.scan(
            table,
            EarlierSchemas.widened(schema, EarlierSchemas.newestFirst(table)),
            layout,
            FileIndex.EMPTY.updated(table, start, layout).all());
    LedgerEntryBuilder builder = new LedgerEntryBuilder(entry, shape.stored());
    long end = ColumnOffsets.numberedEnd(entry, ids, new NewCommits(table, entry, start), builder);
    Map<String, NumberedFile> files = new TreeMap<>();
    ids.of(0).forEach(file -> files.put(file.file().location(), numbered(file)));
    return builder.build(start, List.of(end), List.copyOf(files.values()));
  }

  private NumberedFile numbered(PartitionFile ids) {
    IndexedFile file = ids.file();
    if (ColumnOffsets.areConsecutive(ids)) {
      return NumberedFile.consecutive(file, ids.offsets().min(), sidecars);
    }
    String id = sidecars.newId();
    try (NumberWriter numbers = new NumberWriter(sidecars, id)) {
      new GenericReader(table)
          .read(
              file.withDeletes(List.of()),
              new Schema(MetadataColumns.ROW_POSITION, MetadataColumns.ROW_ID),
              row -> numbers.put(row.get(0, Long.class), row.get(1, Long.class)));
      return NumberedFile.written(file, id, numbers, sidecars);
    }
  }
}
