package dev.thaw.storage.sql.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.sql.scratch.ScratchTable;
import dev.thaw.storage.sql.settings.ViewKind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.jspecify.annotations.Nullable;

/** Writes one view's snapshots, and reuses the last while nothing changes. Not thread-safe. */
final class ViewSnapshotWriter {
  private record Key(
      int schemaId, List<Long> snapshots, List<String> files, Map<String, String> properties) {}

  /** Spark may plan with one load's snapshot on the metadata of a later load. */
  private static final int MAX_SNAPSHOTS = 64;

  /**
   * DuckDB reads a table as of its transaction's start, which is before the request. A snapshot is
   * therefore backdated: by more than a load takes, but not so far that time travel would find it.
   */
  private static final Duration BACKDATING = Duration.ofMinutes(10);

  private record WrittenSnapshot(Snapshot snapshot, Instant expiry) {}

  private final String name;
  private final String folder;
  private final String uuid;
  private final ShadowTable shadow;
  private final ScratchFolder scratch;
  private final Deque<WrittenSnapshot> recent = new ArrayDeque<>();
  private @Nullable Key key;
  private @Nullable TableMetadata served;

  ViewSnapshotWriter(ViewKind view, String table, ShadowTable shadow, ScratchFolder scratch) {
    this.name = view + "." + table;
    this.folder = view + "/" + table;
    // At other times coldset is the real table itself, and clients refuse a UUID that changes.
    this.uuid =
        view == ViewKind.COLDSET && shadow.metadata().uuid() != null
            ? shadow.metadata().uuid()
            : UUID.nameUUIDFromBytes(("thaw:" + name).getBytes(UTF_8)).toString();
    this.shadow = shadow;
    this.scratch = scratch;
  }

  /** Whether someone has emptied the scratch folder. */
  boolean isLost() {
    return served != null
        && !scratch.isGone(scratch.expiry(served.metadataFileLocation()))
        && !scratch.io().newInputFile(served.metadataFileLocation()).exists();
  }

  /** Returns nothing if the load took so long that its files would expire too soon. */
  Optional<Table> serve(ViewFileSet fileSet) {
    // Manifests hold values as statistics, and new ones must not outlive those files by too long.
    if (!scratch.isServable(scratch.firstExpiry(fileSet.files()))) {
      return Optional.empty();
    }
    TableMetadata base = fileSet.isFilled ? shadow.withNamesGiven() : shadow.metadata();
    List<Snapshot> archive =
        Stream.ofNullable(fileSet.includesTable ? base.currentSnapshot() : null).toList();
    Map<String, String> properties = ReadOnlyTables.properties(shadow.properties(), scratch);
    properties.keySet().removeIf(property -> property.startsWith("thaw."));
    properties.putAll(fileSet.properties);
    Key wanted =
        new Key(
            base.currentSchemaId(),
            archive.stream().map(Snapshot::snapshotId).toList(),
            fileSet.files().stream().map(ContentFile::location).toList(),
            properties);
    TableMetadata metadata = served;
    if (metadata == null || !wanted.equals(key) || !scratch.isReusable(recent.getLast().expiry)) {
      metadata = write(base, fileSet, archive, properties);
      served = metadata;
      key = wanted;
    }
    return scratch.isServable(recent.getLast().expiry)
        ? Optional.of(ReadOnlyTables.table(name, metadata, shadow.table().io()))
        : Optional.empty();
  }

  private TableMetadata write(
      TableMetadata base,
      ViewFileSet fileSet,
      List<Snapshot> archive,
      Map<String, String> properties) {
    Instant expiry =
        Collections.min(List.of(scratch.expiryOfNew(), scratch.firstExpiry(fileSet.files())));
    // Scratch files need a sequence number above the table's, or its equality deletes would apply.
    long lastNumber =
        Math.max(base.lastSequenceNumber(), served == null ? 0 : served.lastSequenceNumber());
    MetadataJson json =
        new MetadataJson(base).snapshots(archive).set("last-sequence-number", lastNumber);
    if (fileSet.removesAFileTwice()) {
      json.withoutTotals();
    }
    RowDelta delta =
        new ScratchTable(scratch, folder, json.build(), shadow.table().io()).table().newRowDelta();
    archive.forEach(snapshot -> delta.validateFromSnapshot(snapshot.snapshotId()));
    fileSet.added.forEach(delta::addRows);
    fileSet.removed.forEach(delta::removeRows);
    fileSet.deletes.forEach(delta::addDeletes);
    fileSet.removedDeletes.forEach(delta::removeDeletes);
    Snapshot snapshot = backdated(delta.apply());

    recent.removeIf(written -> scratch.isGone(written.expiry));
    Stream<Snapshot> earlier = recent.stream().map(WrittenSnapshot::snapshot);
    json.snapshots(Stream.concat(earlier, Stream.of(snapshot)).toList())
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
    recent.addLast(new WrittenSnapshot(snapshot, expiry));
    if (recent.size() == MAX_SNAPSHOTS) {
      recent.removeFirst();
    }
    return metadata;
  }

  /** Keeps the snapshot the latest, because some engines choose a snapshot by its date alone. */
  private Snapshot backdated(Snapshot snapshot) {
    long earliest = served == null ? 0 : served.lastUpdatedMillis() + 1;
    long backdated = snapshot.timestampMillis() - BACKDATING.toMillis();
    return MetadataJson.dated(snapshot, Math.max(backdated, earliest));
  }
}
