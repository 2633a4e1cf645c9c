package dev.thaw.storage.sql.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.scratch.ScratchTable;
import dev.thaw.storage.sql.settings.ViewKind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.jspecify.annotations.Nullable;

/**
 * Writes the metadata of one view's states, and serves the last for as long as it is right. For one
 * thread.
 */
final class ViewSnapshotWriter {
  /** Spark may plan with one load's snapshot on the metadata of a later load. */
  private static final int MAX_SNAPSHOTS = 64;

  /**
   * DuckDB reads a table as of its transaction's start, which is before the request. So a snapshot
   * is dated back, by more than a load takes, and yet not so far that time travel would find it.
   */
  private static final Duration BACKDATING = Duration.ofMinutes(10);

  private record State(Snapshot snapshot, Instant expiry) {}

  private final String name;
  private final String folder;
  private final String uuid;
  private final ShadowTable draft;
  private final ScratchFolder scratch;
  private final Deque<State> recent = new ArrayDeque<>();
  private List<Object> key = List.of();
  private @Nullable TableMetadata served;

  ViewSnapshotWriter(ViewKind view, String table, ShadowTable draft, ScratchFolder scratch) {
    this.name = view + "." + table;
    this.folder = view + "/" + table;
    // coldset is the real table at other times, and clients refuse a UUID that changes.
    this.uuid =
        view == ViewKind.COLDSET && draft.metadata().uuid() != null
            ? draft.metadata().uuid()
            : UUID.nameUUIDFromBytes(("thaw:" + name).getBytes(UTF_8)).toString();
    this.draft = draft;
    this.scratch = scratch;
  }

  /** Whether someone has emptied the scratch folder. */
  boolean isLost() {
    return served != null
        && !scratch.isGone(scratch.expiry(served.metadataFileLocation()))
        && !scratch.io().newInputFile(served.metadataFileLocation()).exists();
  }

  /** Nothing if the load took so long that its files would go too soon. */
  Optional<Table> serve(ViewFileSet recipe) {
    // Manifests have values as statistics, and written now they would outlive those files too far.
    if (!recipe.locations().map(scratch::expiry).allMatch(scratch::isServable)) {
      return Optional.empty();
    }
    TableMetadata base = recipe.isFilled ? draft.withNamesGiven() : draft.metadata();
    List<Snapshot> archive =
        Stream.ofNullable(recipe.onArchive ? base.currentSnapshot() : null).toList();
    Map<String, String> properties = ReadOnlyTables.properties(draft.properties(), scratch);
    properties.keySet().removeIf(property -> property.startsWith("thaw."));
    properties.putAll(recipe.properties);
    List<Object> wanted =
        List.of(
            base.currentSchemaId(),
            archive.stream().map(Snapshot::snapshotId).toList(),
            recipe.locations().toList(),
            properties);
    TableMetadata state = served;
    if (state == null || !wanted.equals(key) || !scratch.isReusable(recent.getLast().expiry)) {
      state = write(base, recipe, archive, properties);
      served = state;
      key = wanted;
    }
    return scratch.isServable(recent.getLast().expiry)
        ? Optional.of(ReadOnlyTables.table(name, state, draft.table().io()))
        : Optional.empty();
  }

  private TableMetadata write(
      TableMetadata base,
      ViewFileSet recipe,
      List<Snapshot> archive,
      Map<String, String> properties) {
    Instant expiry =
        Stream.concat(Stream.of(scratch.expiryOfNew()), recipe.locations().map(scratch::expiry))
            .min(Comparator.naturalOrder())
            .orElseThrow();
    // Above the archive's, or its equality deletes would apply to scratch files.
    long lastNumber =
        Math.max(base.lastSequenceNumber(), served == null ? 0 : served.lastSequenceNumber());
    MetadataJson json =
        new MetadataJson(base).snapshots(archive).set("last-sequence-number", lastNumber);
    if (recipe.removesAFileTwice()) {
      json.withoutTotals();
    }
    RowDelta delta =
        new ScratchTable(scratch, folder, json.build(), draft.table().io()).table().newRowDelta();
    archive.forEach(snapshot -> delta.validateFromSnapshot(snapshot.snapshotId()));
    recipe.added.forEach(delta::addRows);
    recipe.removed.forEach(delta::removeRows);
    recipe.deletes.forEach(delta::addDeletes);
    recipe.removedDeletes.forEach(delta::removeDeletes);
    Snapshot snapshot = backdated(delta.apply());

    recent.removeIf(state -> scratch.isGone(state.expiry));
    json.snapshots(
            Stream.concat(recent.stream().map(State::snapshot), Stream.of(snapshot)).toList())
        .set("last-sequence-number", snapshot.sequenceNumber())
        .set("table-uuid", uuid)
        .set("location", scratch.location(folder))
        .set("properties", properties);
    if (snapshot.firstRowId() != null) {
      json.set("next-row-id", snapshot.firstRowId() + snapshot.addedRows());
    }
    String location = scratch.nextMetadata(folder, snapshot.sequenceNumber());
    TableMetadata metadata = json.build(location);
    TableMetadataParser.write(metadata, scratch.io().newOutputFile(location));
    recent.addLast(new State(snapshot, expiry));
    if (recent.size() == MAX_SNAPSHOTS) {
      recent.removeFirst();
    }
    return metadata;
  }

  /** It stays the latest, for engines that choose a snapshot by its date alone. */
  private Snapshot backdated(Snapshot snapshot) {
    return MetadataJson.dated(
        snapshot,
        Math.max(
            snapshot.timestampMillis() - BACKDATING.toMillis(),
            served == null ? 0 : served.lastUpdatedMillis() + 1));
  }
}
