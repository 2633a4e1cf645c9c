package dev.thaw.storage.replay.plan;

import dev.thaw.storage.replay.filter.BoundFilter;
import dev.thaw.storage.replay.filter.FileSearch;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.io.FileIO;

/**
 * What it takes to open a table's data files.
 *
 * @param search present if only the records that match a filter are wanted
 * @param keepsStoredOffsets whether rows keep the partitions and offsets that their columns give
 *     them
 */
public record TableFiles(
    UUID table,
    TableLayout layout,
    boolean keepsStoredOffsets,
    FileIO io,
    RecordSource source,
    Optional<FileSearch> search) {
  private record Filtered(RecordSource.Key source, BoundFilter filter)
      implements RecordSource.Key {}

  public TableFiles(
      UUID table, TableLayout layout, boolean keepsStoredOffsets, FileIO io, RecordSource source) {
    this(table, layout, keepsStoredOffsets, io, source, Optional.empty());
  }

  public TableFiles searchedBy(Optional<FileSearch> other) {
    return new TableFiles(table, layout, keepsStoredOffsets, io, source, other);
  }

  /** Adds the filter to a key, which keeps its records apart from all others in every cache. */
  RecordSource.Key keyOf(RecordSource.Key unfiltered) {
    return search.isEmpty() ? unfiltered : new Filtered(unfiltered, search.get().filter());
  }

  /** Reads the wanted records of a split with the generic reader. */
  void read(IndexedFile file, long start, long length, RecordSource.Sink sink) {
    search.ifPresentOrElse(
        filter ->
            filter.read(
                file,
                start,
                length,
                (part, found) ->
                    source.read(file, part.start(), part.length(), part.rows(), found::accept),
                sink::accept),
        () -> source.read(file, start, length, row -> true, sink));
  }
}
