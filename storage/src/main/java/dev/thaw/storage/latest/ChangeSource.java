package dev.thaw.storage.latest;

import static java.util.Comparator.comparingLong;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.progress.ArchiveRevision;
import dev.thaw.storage.table.progress.ProgressFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/**
 * The records from which latest rows are made.
 *
 * @param archive the table that says which column is which, and what became of its rows
 * @param rows the table to read: the archive, or its {@code merged} view
 * @param files those of {@code rows}
 * @param starts by partition, the first offset that retention has left
 */
public record ChangeSource(
    String topic,
    Table archive,
    Table rows,
    List<IndexedFile> files,
    List<Long> starts,
    LatestColumns columns,
    List<String> key,
    PayloadSettings keyFormat,
    SchemaRegistry registry) {
  public static ChangeSource of(
      String topic,
      Table archive,
      Table rows,
      FileIndex files,
      LatestSettings settings,
      ColumnSettings formats,
      SchemaRegistry registry) {
    Map<Integer, OffsetCoverage> coverage = ProgressFormat.read(archive.properties());
    return new ChangeSource(
        topic,
        archive,
        rows,
        files.all().stream()
            .sorted(
                comparingLong((IndexedFile file) -> file.partitions().min())
                    .thenComparing(IndexedFile.BY_OFFSET))
            .toList(),
        IntStream.range(0, ProgressFormat.partitionCount(archive.properties()))
            .mapToObj(p -> coverage.containsKey(p) ? coverage.get(p).start() : 0L)
            .toList(),
        new LatestColumns(archive, rows.schema(), formats),
        settings.key(),
        formats.key(),
        registry);
  }

  /** Counts the archived offsets from those on. */
  public long archivedFrom(List<Long> offsets) {
    return ProgressFormat.read(archive.properties()).entrySet().stream()
        .mapToLong(
            partition -> {
              OffsetCoverage held = partition.getValue();
              long from = Math.max(held.start(), LatestState.at(offsets, partition.getKey()));
              return new Range(from, held.end()).size();
            })
        .sum();
  }

  public LatestState.Basis basis() {
    return new LatestState.Basis(
        String.valueOf(metadata().uuid()),
        ArchiveRevision.of(metadata()),
        key,
        keyFormat.format().toString(),
        columns.hasEvents());
  }

  /** Returns the table's state, unless its rows are not what this source would make. */
  public Optional<LatestState> stateOf(Table latest) {
    return stateAtAnyRevision(latest).filter(state -> state.basis().equals(basis()));
  }

  /** Like {@link #stateOf}, but accepts rows of records that have since been deleted or changed. */
  public Optional<LatestState> stateAtAnyRevision(Table latest) {
    return LatestState.of(latest)
        .filter(state -> state.basis().equals(basis().atRevision(state.basis().revision())))
        .filter(state -> columns.continues(((HasTableOperations) latest).operations().current()));
  }

  TableMetadata metadata() {
    return ((HasTableOperations) archive).operations().current();
  }
}
