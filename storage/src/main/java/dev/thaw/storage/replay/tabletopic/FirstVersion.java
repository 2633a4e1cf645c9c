package dev.thaw.storage.replay.tabletopic;

import static java.util.stream.Collectors.groupingBy;

import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Takes over the files of a ledger of version 1 with {@code append-order}. That version kept
 * serving the inputs of a compaction. They now count as files that are about to be removed, so the
 * next step hands their numbers to the compaction's output.
 */
final class FirstVersion {
  /**
   * The row at position p has the number {@code first + p}.
   *
   * @param deletedIn the sequence number of the last delete that was seen to apply to it, or 0
   * @param heldBy a snapshot that has the file, or -1 if the entry's own does
   */
  record File(String location, long first, long rows, long deletedIn, long heldBy) {}

  /** {@code sources} are the files as the entry has them, by location, where they can be found. */
  record Upgraded(LedgerEntry entry, Map<String, IndexedFile> sources) {}

  private FirstVersion() {}

  /** {@code next} stands in for a snapshot that has expired. */
  static Upgraded upgrade(
      LedgerEntry entry,
      List<File> files,
      Table table,
      Snapshot next,
      Function<Snapshot, Map<String, IndexedFile>> filesOf,
      SidecarFolder sidecars) {
    NavigableSet<Long> lineage = new TreeSet<>();
    SnapshotUtil.ancestorsOf(next.snapshotId(), table::snapshot)
        .forEach(ancestor -> lineage.add(ancestor.sequenceNumber()));
    Map<String, IndexedFile> sources = new HashMap<>();
    files.stream()
        .collect(groupingBy(File::heldBy))
        .forEach(
            (heldBy, held) -> {
              Snapshot holder =
                  table.snapshot(heldBy == LedgerEntry.NONE ? entry.snapshot() : heldBy);
              Map<String, IndexedFile> there = filesOf.apply(holder == null ? next : holder);
              for (File file : held) {
                IndexedFile found = there.get(file.location);
                if (found != null && (holder != null || !wasUndeleted(file, found, lineage))) {
                  sources.put(file.location, found);
                }
              }
            });
    List<NumberedFile> numbered =
        files.stream()
            .flatMap(
                file ->
                    Stream.ofNullable(sources.get(file.location))
                        .map(source -> NumberedFile.consecutive(source, file.first, sidecars)))
            .sorted(Comparator.comparing(NumberedFile::location))
            .toList();
    return new Upgraded(entry.withFiles(numbered), sources);
  }

  /**
   * Once the entry's snapshot has expired, only this tells of a rollback that brought rows back.
   */
  private static boolean wasUndeleted(File known, IndexedFile file, NavigableSet<Long> lineage) {
    Long commit = lineage.floor(known.deletedIn);
    long lastDelete =
        file.deletes().stream().mapToLong(DeleteFile::dataSequenceNumber).max().orElse(0);
    return known.deletedIn > 0
        && (commit == null ? lastDelete < known.deletedIn : commit != known.deletedIn);
  }
}
