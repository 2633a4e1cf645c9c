package dev.thaw.storage.table.offsets;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Finds the offsets in each of a table's files. It reads a file only if the statistics do not tell,
 * and only once while the file is in the table. Not thread-safe: the reads run on {@code readers}.
 */
public final class OffsetScanner {
  private final Executor readers;
  private final Map<String, FileOffsets> read = new ConcurrentHashMap<>();
  private @Nullable TableLayout readWith;

  public OffsetScanner(Executor readers) {
    this.readers = readers;
  }

  /** Blocks. The files that were read before a failure are kept for the next call. */
  public TableOffsets scan(
      Table table, Schema schema, TableLayout layout, List<IndexedFile> files) {
    TableLayout positions = layout.positionsOnly();
    if (!positions.equals(readWith)) {
      read.clear();
      readWith = positions;
    }
    read.keySet().retainAll(files.stream().map(IndexedFile::location).collect(toSet()));
    GenericReader rows = new GenericReader(table);
    List<IndexedFile> unread =
        files.stream()
            .filter(file -> !read.containsKey(file.location()))
            .filter(file -> FileOffsets.ofStatistics(file).isEmpty())
            .toList();
    ParallelReads.forEach(
        unread,
        readers,
        file -> read.put(file.location(), FileOffsets.read(rows, file, schema, positions)));

    Map<Integer, List<PartitionFile>> byPartition = new HashMap<>();
    long unplaced = 0;
    for (IndexedFile file : files) {
      FileOffsets offsets =
          FileOffsets.ofStatistics(file).orElseGet(() -> requireNonNull(read.get(file.location())));
      offsets.addTo(byPartition, file);
      unplaced += offsets.unplaced();
    }
    return new TableOffsets(byPartition, unplaced, read.size());
  }

  /** Whether the last scan had to read this file, and saw each partition's offsets only rise. */
  public boolean sawRising(String location) {
    FileOffsets offsets = read.get(location);
    return offsets != null && offsets.rising();
  }
}
