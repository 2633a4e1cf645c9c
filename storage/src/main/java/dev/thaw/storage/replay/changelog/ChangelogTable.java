package dev.thaw.storage.replay.changelog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.SnapshotChange;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.catalog.TableCreator;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.progress.ProgressFormat;
import dev.thaw.storage.table.retype.InMemoryTable;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.common.Uuid;

/**
 * A topic's changelog: an archive that no Kafka topic feeds, and its {@link ChangelogState}.
 * Records, notes and state change in one commit, which lands only on the revision that it was
 * worked out from. Of two replicas that found the same changes, one therefore commits. For one
 * thread.
 */
final class ChangelogTable {
  private static final String VERSION = "thaw.changelog-version";
  private static final String KNOWN_VERSION = "1";

  private final ArchiveTable archive;

  ChangelogTable(Table table, InstantSource clock) {
    String version = table.properties().get(VERSION);
    if (!KNOWN_VERSION.equals(version)) {
      throw new UnusableTableException(
          "table %s has changelog version %s, and this Thaw knows only %s. Upgrade Thaw"
              .formatted(table.name(), version, KNOWN_VERSION));
    }
    this.archive = ArchiveTable.withoutTopic(table, clock);
  }

  static boolean isOne(Table table) {
    return table.properties().containsKey(VERSION);
  }

  static void createIfMissing(
      Catalog catalog, TableIdentifier id, String topic, ChangelogState first) {
    TableCreator.createIfMissing(
        catalog, id, ThawLayout.newTable(catalog, id).withProperties(properties(topic, first)));
  }

  /** Returns, in memory, the table that {@link #createIfMissing} would make. */
  static Table preview(String topic, ChangelogState first) {
    return InMemoryTable.of(
        TableMetadata.buildFrom(ThawLayout.emptyTable())
            .setProperties(properties(topic, first))
            .build(),
        topic);
  }

  private static Map<String, String> properties(String topic, ChangelogState first) {
    Map<String, String> properties =
        new HashMap<>(new TopicIdentity("none", topic, Uuid.ZERO_UUID).toProperties());
    properties.putAll(
        ProgressFormat.write(
            IntStream.rangeClosed(0, first.notesPartition())
                .boxed()
                .collect(toMap(partition -> partition, any -> OffsetCoverage.startingAt(0)))));
    properties.put(VERSION, KNOWN_VERSION);
    properties.put(ChangelogState.PROPERTY, first.toJson());
    return properties;
  }

  Table iceberg() {
    return archive.iceberg();
  }

  TableMetadata metadata() {
    return archive.metadata();
  }

  /** Like the other accessors, it answers as of the last refresh or commit. */
  ChangelogState state() {
    return ChangelogState.of(iceberg());
  }

  Map<Integer, OffsetCoverage> coverage() {
    return archive.progress().coverage();
  }

  /** Lists a partition's files in the order of their offsets. */
  List<IndexedFile> files(int partition) {
    return archive.index().files(partition).stream().sorted(IndexedFile.BY_OFFSET).toList();
  }

  void refresh() {
    archive.refresh();
  }

  /**
   * Commits files and the state that follows the current one, unless that has changed. If the start
   * of the notes moves, their earlier files go. Returns whether it committed.
   */
  boolean commit(
      ChangelogState next,
      Map<Integer, OffsetCoverage> coverage,
      List<DataFile> files,
      Instant begun) {
    return archive.commit(
        progress ->
            state().revision() + 1 != next.revision()
                ? Optional.empty()
                : Optional.of(
                    new SnapshotChange(
                        coverage,
                        files,
                        begun,
                        update(files, spentNotes(progress, next, coverage)),
                        -1,
                        metadata ->
                            TableMetadata.buildFrom(metadata)
                                .setProperties(Map.of(ChangelogState.PROPERTY, next.toJson()))
                                .build())));
  }

  private List<DataFile> spentNotes(
      ArchiveProgress before, ChangelogState next, Map<Integer, OffsetCoverage> coverage) {
    int notes = next.notesPartition();
    return before.of(notes).orElseThrow().start() == requireNonNull(coverage.get(notes)).start()
        ? List.of()
        : files(notes).stream().map(IndexedFile::file).toList();
  }

  private static Function<Table, SnapshotUpdate<?>> update(
      List<DataFile> added, List<DataFile> removed) {
    return table -> {
      if (removed.isEmpty()) {
        AppendFiles append = table.newAppend();
        added.forEach(append::appendFile);
        return append;
      }
      OverwriteFiles overwrite = table.newOverwrite();
      added.forEach(overwrite::addFile);
      removed.forEach(overwrite::deleteFile);
      return overwrite;
    };
  }
}
