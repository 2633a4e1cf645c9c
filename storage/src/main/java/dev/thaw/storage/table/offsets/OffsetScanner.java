package dev.thaw.storage.table.offsets;

import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/**
 * Finds the offsets in all of a table's files at once, as a view and a ledger need them. It reads a
 * file only if the statistics do not tell, and only once while the file is in the table. Not
 * thread-safe: the reads run on {@code readers}.
 */
public final class OffsetScanner {
  private final Executor readers;
  private final PlanStore store;
  private String name = "";
  private FileSurveys surveys = new FileSurveys(PlanStore.NONE, name);

  public OffsetScanner(Executor readers, PlanStore store) {
    this.readers = readers;
    this.store = store;
  }

  /** Blocks. The files that were read before a failure are kept for the next call. */
  public TableOffsets scan(
      Table table, Schema schema, TableLayout layout, List<IndexedFile> files) {
    String wanted = PlanStore.prefix(table, layout.positionsOnly()) + "all-surveys";
    if (!wanted.equals(name)) {
      surveys = new FileSurveys(store, wanted);
      name = wanted;
    }
    surveys.keepOnly(files);
    surveys.require(
        files, new FileSurveys.Reader(new GenericReader(table), schema, layout, readers));
    Map<Integer, List<PartitionFile>> byPartition = new HashMap<>();
    long unplaced = 0;
    for (IndexedFile file : files) {
      FileOffsets offsets = surveys.of(file).orElseThrow();
      offsets.forEach(
          file,
          any -> true,
          (partition, rows) ->
              byPartition.computeIfAbsent(partition, key -> new ArrayList<>()).add(rows));
      unplaced += offsets.unplaced();
    }
    return new TableOffsets(byPartition, unplaced, surveys.size());
  }

  /** Whether the last scan had to read this file, and saw each partition's offsets only rise. */
  public boolean sawRising(IndexedFile file) {
    return surveys.of(file).filter(FileOffsets::rising).isPresent();
  }
}
