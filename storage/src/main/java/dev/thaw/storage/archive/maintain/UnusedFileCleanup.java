package dev.thaw.storage.archive.maintain;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.archive.commit.FencedTable;
import dev.thaw.storage.archive.commit.MetadataFiles;
import dev.thaw.storage.table.layout.FileNames;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;

/**
 * Removes the files of expired snapshots, and those that Thaw wrote and never committed. Before an
 * uncommitted file is deleted, the table's fence is raised so that no commit can still take it.
 */
final class UnusedFileCleanup {

  private final FencedTable table;
  private final FileIO io;
  private final FileNames names;
  private final Instant cutoff;
  private final SnapshotFiles kept;

  /** Files from after {@code cutoff} stay, for running readers and for commits under way. */
  UnusedFileCleanup(FencedTable table, Instant cutoff) {
    this.table = table;
    this.io = table.iceberg().io();
    this.names = FileNames.of(table.iceberg());
    this.cutoff = cutoff;
    this.kept = new SnapshotFiles(table.iceberg(), location -> false);
  }

  void run() {
    // The refresh comes first, so that the listing has the note of every snapshot expired so far.
    table.reload();
    kept.addLive();
    List<FileInfo> others = listOthers();

    Map<Boolean, List<ExpiryNote>> notes =
        others.stream()
            .flatMap(file -> ExpiryNote.at(file.location(), names).stream())
            .collect(Collectors.partitioningBy(note -> note.written().isBefore(cutoff)));
    List<ExpiryNote> due = requireNonNull(notes.get(true));
    requireNonNull(notes.get(false)).forEach(note -> note.snapshots(io).forEach(kept::addExpired));
    SnapshotFiles expired = new SnapshotFiles(table.iceberg(), kept::has);
    due.forEach(note -> note.snapshots(io).forEach(expired::addExpired));

    List<String> old =
        others.stream()
            .filter(file -> file.createdAtMillis() < cutoff.toEpochMilli())
            .map(FileInfo::location)
            .toList();
    List<String> abandoned =
        old.stream()
            .filter(file -> names.numberOf(file).orElse(Long.MAX_VALUE) <= names.sequenceNumber())
            .filter(file -> ExpiryNote.at(file, names).isEmpty())
            .filter(file -> !kept.has(file) && !expired.has(file))
            .toList();
    // Their writer may only have stalled. After the fence, it has committed them or never will.
    abandoned.stream()
        .mapToLong(location -> names.numberOf(location).orElseThrow())
        .max()
        .ifPresent(table::raiseFence);
    table.reload();
    kept.addLive();

    IndependentSteps.runAll(
        List.of(
            () -> delete(abandoned),
            () -> delete(old.stream().filter(this::isSupersededMetadata).toList()),
            () -> {
              // The notes go last, so that after a failure they still lead to the remaining files.
              expired.layers().forEach(this::delete);
              delete(due.stream().map(ExpiryNote::location).toList());
            }));
  }

  /** Tries to delete every file before it throws. */
  private void delete(Collection<String> locations) {
    List<String> unused = locations.stream().filter(location -> !kept.has(location)).toList();
    if (io instanceof SupportsBulkOperations bulk && !unused.isEmpty()) {
      bulk.deleteFiles(unused);
    } else {
      IndependentSteps.runAll(
          unused.stream().<Runnable>map(location -> () -> io.deleteFile(location)).toList());
    }
  }

  /** Lists the files that are in the table's folders and in none of its snapshots. */
  private List<FileInfo> listOthers() {
    if (!(io instanceof SupportsPrefixOperations folders)) {
      throw new IllegalStateException(
          "%s cannot list files. Set another io-impl, or `maintenance: false`"
              .formatted(io.getClass().getName()));
    }
    TableMetadata metadata = table.metadata();
    String data =
        metadata.property(TableProperties.WRITE_DATA_LOCATION, metadata.location() + "/data");
    return Stream.of(
            LocationUtil.stripTrailingSlash(data) + "/", MetadataFiles.folder(table.iceberg()))
        .distinct()
        .flatMap(folder -> StreamSupport.stream(folders.listPrefix(folder).spliterator(), false))
        .filter(file -> !kept.has(file.location()))
        .toList();
  }

  /** A lost race leaves a metadata file behind. No commit of an older version can still land. */
  private boolean isSupersededMetadata(String location) {
    TableMetadata metadata = table.metadata();
    long version = MetadataFiles.version(location);
    return metadata.propertyAsBoolean(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, false)
        && version >= 0
        && version < MetadataFiles.version(metadata)
        && metadata.previousFiles().stream()
            .noneMatch(entry -> FileNames.name(entry.file()).equals(FileNames.name(location)))
        && MetadataFiles.matches(
            table.iceberg(), location, other -> other.uuid().equals(metadata.uuid()));
  }
}
