package dev.thaw.storage.safety.claims;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * A table that the config gives a topic, as it is now.
 *
 * @param isArchive whether Thaw wrote it. Only then do its offsets prove that it has the records.
 */
public record ConfiguredTable(
    UUID uuid, TableIdentifier id, boolean isArchive, Map<Integer, Range> offsets) {

  public static ConfiguredTable of(
      UUID uuid, TableIdentifier id, boolean isArchive, Map<Integer, OffsetCoverage> coverage) {
    Map<Integer, Range> offsets = new HashMap<>();
    coverage.forEach(
        (partition, one) ->
            offsets.put(partition, new Range(one.start(), isArchive ? one.end() : one.start())));
    return new ConfiguredTable(uuid, id, isArchive, offsets);
  }

  /** Another writer's table is not read here, and is taken to start at 0. */
  public static ConfiguredTable of(TableIdentifier id, Table table) {
    if (!TopicIdentity.isRecordedIn(table)) {
      return of(table.uuid(), id, false, Map.of());
    }
    Supplier<FileIndex> index = () -> FileIndex.EMPTY.updated(table, ThawLayout.bind(table));
    return of(table.uuid(), id, true, ArchiveProgress.read(table, index).coverage());
  }

  Range offsets(int partition) {
    return offsets.getOrDefault(partition, new Range(0, 0));
  }
}
