package dev.thaw.storage.sql.view;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.latest.ChangeSource;
import dev.thaw.storage.latest.LatestLayout;
import dev.thaw.storage.latest.LatestSettings;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.latest.LatestUpdate;
import dev.thaw.storage.latest.RowLocator;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.scratch.ScratchIO;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.sql.settings.ViewKind;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Makes the {@code latest} view of one name: the real table, and in scratch files the changes of
 * {@code merged} that the table lacks. While there is no real table, or it is out of date, all the
 * rows are scratch. It is not thread-safe, and runs under the lock of its {@link ViewLoader}.
 */
final class LatestComposer implements AutoCloseable {
  private static final long SCRATCH_FILE_SIZE = 128 << 20;

  /** Scratch files, and the snapshots of {@code merged} and the real table that they are for. */
  private record Overlay(List<Long> snapshots, LatestUpdate.Files files) {}

  private record Writer(ShadowTable shadow, ViewSnapshotWriter snapshots) {}

  private final String name;
  private final ViewDefinition.Topic topic;
  private final LatestSettings settings;
  private final ViewResources resources;
  private final RowLocator index = new RowLocator();
  private final TableMetadata noTable;
  private FileIndex mergedFiles = FileIndex.EMPTY;
  private @Nullable Writer writer;
  private @Nullable Overlay overlay;

  LatestComposer(String name, ViewDefinition.Topic topic, ViewResources resources) {
    this.name = name;
    this.topic = topic;
    this.settings = topic.latest().orElseThrow();
    this.resources = resources;
    this.noTable = LatestLayout.emptyTable(topic.name());
  }

  /** It must be loaded before {@code merged}, which then has all its records and columns. */
  Optional<Table> realTable() {
    Optional<Table> table = resources.table(settings.table());
    table.ifPresent(found -> LatestLayout.require(found, topic.name()));
    return table;
  }

  /** Returns nothing if the load must start again. */
  Optional<Table> compose(Optional<Table> real, Table archive, Table merged) {
    mergedFiles = mergedFiles.updated(merged, ThawLayout.bind(archive));
    ChangeSource source =
        ChangeSource.of(
            topic.name(),
            archive,
            merged,
            mergedFiles,
            settings,
            topic.columns(),
            resources.registry());
    // An erasure in a large archive must not take the view away until the table is built again.
    boolean canRebuild = unapplied(source, List.of()) <= resources.limits().records();
    Optional<LatestState> state =
        real.flatMap(canRebuild ? source::stateOf : source::stateAtAnyRevision);
    Writer current = writer(real, source.columns().schema());
    List<Long> snapshots =
        Stream.concat(Stream.of(merged), real.stream())
            .flatMap(table -> Stream.ofNullable(table.currentSnapshot()))
            .map(Snapshot::snapshotId)
            .toList();
    if (overlay == null || !overlay.snapshots.equals(snapshots) || isExpiring(overlay.files)) {
      overlay = new Overlay(snapshots, write(source, real, state, current.shadow.table()));
    }
    ViewFileSet fileSet =
        new ViewFileSet(
            state.isPresent(),
            new PositionDeleteCache(resources.scratch(), current.shadow.table()));
    fileSet.added.addAll(overlay.files.added());
    fileSet.deletes.addAll(overlay.files.deletes());
    fileSet.removed.addAll(overlay.files.removed());
    Optional.ofNullable(merged.properties().get(CoverageComparison.HOLES))
        .ifPresent(holes -> fileSet.properties.put(CoverageComparison.HOLES, holes));
    return current.snapshots.serve(fileSet);
  }

  @Override
  public void close() {
    index.close();
  }

  private LatestUpdate.Files write(
      ChangeSource source, Optional<Table> real, Optional<LatestState> state, Table shadow) {
    LatestState base = state.orElse(LatestState.empty(source.basis()));
    if (unapplied(source, base.ends()) > resources.limits().records()) {
      throw new UnusableTableException(
          "table %s is more than %d records behind. Wait for an archiver to bring it up to date, or raise `sql.max-hot-records`"
              .formatted(settings.table(), resources.limits().records()));
    }
    long lastPartition =
        source.files().stream().mapToLong(file -> file.partitions().max()).max().orElse(0);
    List<Long> noEnd =
        Collections.nCopies((int) Math.min(lastPartition, 0xffff) + 1, Long.MAX_VALUE);
    try (LatestUpdate update = new LatestUpdate(source, base, noEnd, () -> {})) {
      return update.write(
          real.filter(table -> state.isPresent()), index, shadow, SCRATCH_FILE_SIZE, any -> true);
    }
  }

  /** Counts at least the records from those offsets on. */
  private static long unapplied(ChangeSource source, List<Long> ends) {
    long records = 0;
    long inMixedFiles = 0;
    for (IndexedFile file : source.files()) {
      if (file.partitions().isSingle()) {
        long beyond = file.offsets().max() - LatestState.at(ends, (int) file.partitions().min());
        records += beyond < 0 ? 0 : Math.min(file.file().recordCount() - 1, beyond) + 1;
      } else {
        inMixedFiles += file.file().recordCount();
      }
    }
    // Only another engine mixes partitions in a file, and only in the archive.
    return records + Math.min(inMixedFiles, source.archivedFrom(ends));
  }

  private boolean isExpiring(LatestUpdate.Files files) {
    ScratchFolder scratch = resources.scratch();
    return !scratch.isReusable(scratch.firstExpiry(files.added()))
        || !scratch.isReusable(scratch.firstExpiry(files.deletes()));
  }

  private Writer writer(Optional<Table> real, Schema schema) {
    TableMetadata metadata =
        real.map(table -> ((HasTableOperations) table).operations().current()).orElse(noTable);
    FileIO io = new ScratchIO(resources.scratch(), real.map(Table::io));
    if (writer == null
        || !writer.shadow.metadata().schema().sameSchema(schema)
        || !writer.shadow.refresh(metadata, io)
        || writer.snapshots.isLost()) {
      int lastId = Math.max(metadata.lastColumnId(), schema.highestFieldId());
      ShadowTable shadow =
          new ShadowTable(
              metadata,
              json -> json.viewSchema(schema).set("last-column-id", lastId).build(),
              resources.scratch(),
              ViewComposer.folder(name),
              io);
      writer =
          new Writer(
              shadow, new ViewSnapshotWriter(ViewKind.LATEST, name, shadow, resources.scratch()));
      overlay = null;
    }
    return writer;
  }
}
