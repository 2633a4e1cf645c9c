package dev.thaw.storage.safety.claims;

import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * A table that the config gives a topic, as it is now.
 *
 * @param isThaws whether Thaw archived it. Only then do its offsets prove that it has the records.
 */
public record ListedTable(
    UUID uuid, TableIdentifier id, boolean isThaws, Map<Integer, Range> offsets) {

  public static ListedTable of(
      UUID uuid, TableIdentifier id, boolean isThaws, Map<Integer, OffsetCoverage> coverage) {
    return new ListedTable(
        uuid,
        id,
        isThaws,
        coverage.entrySet().stream()
            .collect(
                toMap(
                    Map.Entry::getKey,
                    entry ->
                        new Range(
                            entry.getValue().start(),
                            isThaws ? entry.getValue().end() : entry.getValue().start()))));
  }

  /** Another writer's table is not read for this, and so is taken to start at 0. */
  public static ListedTable of(TableIdentifier id, Table table) {
    boolean isThaws = TopicIdentity.isRecordedIn(table);
    return of(
        table.uuid(),
        id,
        isThaws,
        isThaws
            ? ArchiveProgress.read(
                    table, () -> FileIndex.EMPTY.updated(table, ThawLayout.bind(table)))
                .partitions()
            : Map.of());
  }

  Range offsets(int partition) {
    return offsets.getOrDefault(partition, new Range(0, 0));
  }
}
