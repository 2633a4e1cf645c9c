package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.replay.tabletopic.LedgerEntry.Compaction;
import dev.thaw.storage.replay.tabletopic.LedgerEntry.Numbered;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Numbers rows in the order that their files were added. Numbers only rise. Every file of the table
 * either has numbers, or is the result of a compaction whose originals have numbers and can still
 * be read.
 */
final class AppendOrder {
  private final Table table;
  private final Function<Snapshot, List<IndexedFile>> filesOf;
  private final NewCommits commits;
  private final LedgerEntryBuilder builder;
  private final Map<String, Numbered> files = new LinkedHashMap<>();
  private final List<Compaction> compactions = new ArrayList<>();
  private long next;

  AppendOrder(
      Table table,
      Function<Snapshot, List<IndexedFile>> filesOf,
      NewCommits commits,
      LedgerEntryBuilder builder) {
    this.table = table;
    this.filesOf = filesOf;
    this.commits = commits;
    this.builder = builder;
  }

  /** Returns the entry that follows {@code entry} and serves {@code target}. Call it once. */
  LedgerEntry advance(LedgerEntry entry, Snapshot target) {
    next = entry.end(0);
    compactions.addAll(entry.compactions());
    entry.files().forEach(file -> files.put(file.location(), file));
    // Before the first use, no row has a number that a compaction could keep.
    if (entry.snapshot() != LedgerEntry.NONE) {
      for (Snapshot snapshot : commits.snapshots()) {
        Snapshot parent = snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
        if (DataOperations.REPLACE.equals(snapshot.operation()) && parent != null) {
          compact(parent, snapshot);
        }
      }
    }
    reconcile(target, live(target));
    return builder.build(
        target, List.of(next), List.copyOf(files.values()), List.copyOf(compactions));
  }

  private void compact(Snapshot parent, Snapshot snapshot) {
    Map<String, IndexedFile> before = live(parent);
    Set<String> after = live(snapshot).keySet();
    reconcile(parent, before);
    List<String> results = new ArrayList<>(after);
    results.removeIf(before::containsKey);
    if (results.isEmpty() || after.containsAll(before.keySet())) {
      return;
    }
    List<Numbered> originals = new ArrayList<>();
    for (Numbered file : List.copyOf(files.values())) {
      if (!after.contains(file.location())) {
        files.remove(file.location());
        originals.add(file.with(file.deletedIn(), parent.snapshotId()));
      }
    }
    // Which rows went where is not known, so compacting a result again joins the two into one.
    for (Compaction earlier : List.copyOf(compactions)) {
      if (!after.containsAll(earlier.results())) {
        compactions.remove(earlier);
        originals.addAll(earlier.originals());
        earlier.results().stream().filter(after::contains).forEach(results::add);
      }
    }
    compactions.add(new Compaction(snapshot.sequenceNumber(), results, originals));
  }

  private void reconcile(Snapshot snapshot, Map<String, IndexedFile> live) {
    for (Compaction compaction : List.copyOf(compactions)) {
      if (!holds(compaction, live)) {
        compactions.remove(compaction);
        // After a rollback, the originals are the table's files again.
        for (Numbered file : compaction.originals()) {
          files.put(file.location(), file.with(file.deletedIn(), LedgerEntry.NONE));
        }
      }
    }
    files.keySet().retainAll(live.keySet());
    NavigableSet<Long> lineage = new TreeSet<>();
    SnapshotUtil.ancestorsOf(snapshot.snapshotId(), table::snapshot)
        .forEach(ancestor -> lineage.add(ancestor.sequenceNumber()));
    files
        .values()
        .removeIf(file -> wasUndeleted(file, requireNonNull(live.get(file.location())), lineage));
    files.replaceAll(
        (location, file) ->
            file.with(lastDelete(requireNonNull(live.get(location))), LedgerEntry.NONE));
    Set<String> results =
        compactions.stream().flatMap(compaction -> compaction.results().stream()).collect(toSet());
    List<IndexedFile> fresh = new ArrayList<>(live.values());
    fresh.removeIf(file -> files.containsKey(location(file)) || results.contains(location(file)));
    fresh.sort(commits.order());
    for (IndexedFile file : fresh) {
      long rows = file.file().recordCount();
      builder.begin(List.of(next), commits.timeOf(file));
      files.put(
          location(file),
          new Numbered(location(file), next, rows, lastDelete(file), LedgerEntry.NONE));
      next += rows;
    }
  }

  /** Whether the originals can be read, and still have just the rows that the results have. */
  private boolean holds(Compaction compaction, Map<String, IndexedFile> live) {
    return compaction.originals().stream().allMatch(file -> table.snapshot(file.heldBy()) != null)
        && compaction.results().stream()
            .map(live::get)
            .allMatch(
                result -> result != null && lastDelete(result) <= compaction.sequenceNumber());
  }

  /** A rollback restores rows at offsets that consumers have passed, so they need new offsets. */
  private static boolean wasUndeleted(
      Numbered known, IndexedFile file, NavigableSet<Long> lineage) {
    Long commit = lineage.floor(known.deletedIn());
    return known.deletedIn() > 0
        && (commit == null ? lastDelete(file) < known.deletedIn() : commit != known.deletedIn());
  }

  private static long lastDelete(IndexedFile file) {
    return file.deletes().stream().mapToLong(DeleteFile::dataSequenceNumber).max().orElse(0);
  }

  private Map<String, IndexedFile> live(Snapshot snapshot) {
    Map<String, IndexedFile> live = new TreeMap<>();
    filesOf.apply(snapshot).forEach(file -> live.put(location(file), file));
    return live;
  }

  private static String location(IndexedFile file) {
    return file.file().location();
  }
}
