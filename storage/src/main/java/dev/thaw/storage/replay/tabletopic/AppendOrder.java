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
import java.util.stream.Collectors;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Numbers rows in the order that their files were added. Every file of the table either has
 * numbers, or is the result of a compaction whose originals have, and can still be read. Numbers
 * only rise.
 */
public final class AppendOrder {
  private final Table table;
  private final Function<Snapshot, List<IndexedFile>> filesOf;
  private final NewCommits commits;
  private final LedgerSegments segments;
  private final Map<String, Numbered> files = new LinkedHashMap<>();
  private final List<Compaction> compactions;
  private long next;

  private AppendOrder(
      Table table,
      Function<Snapshot, List<IndexedFile>> filesOf,
      LedgerEntry entry,
      NewCommits commits,
      LedgerSegments segments) {
    this.table = table;
    this.filesOf = filesOf;
    this.commits = commits;
    this.segments = segments;
    this.compactions = new ArrayList<>(entry.compactions());
    this.next = entry.end(0);
    entry.files().forEach(file -> files.put(file.location(), file));
  }

  public static LedgerEntry advance(
      Table table,
      Function<Snapshot, List<IndexedFile>> filesOf,
      LedgerEntry entry,
      Snapshot target,
      LedgerSegments segments) {
    AppendOrder order =
        new AppendOrder(table, filesOf, entry, new NewCommits(table, entry, target), segments);
    // Before the first use no row has a number that a compaction could keep.
    for (Snapshot snapshot :
        entry.snapshot() == LedgerEntry.NONE ? List.<Snapshot>of() : order.commits.snapshots()) {
      Snapshot parent = snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
      if (DataOperations.REPLACE.equals(snapshot.operation()) && parent != null) {
        order.compact(parent, snapshot);
      }
    }
    order.reconcile(target, order.live(target));
    return new LedgerEntry(
        entry.terms(),
        target.snapshotId(),
        target.timestampMillis(),
        List.of(order.next),
        segments.shapes(),
        segments.segments(),
        List.copyOf(order.files.values()),
        List.copyOf(order.compactions));
  }

  private void compact(Snapshot parent, Snapshot snapshot) {
    Map<String, IndexedFile> before = live(parent);
    Set<String> after = live(snapshot).keySet();
    reconcile(parent, before);
    List<String> results =
        after.stream()
            .filter(location -> !before.containsKey(location))
            .collect(Collectors.toCollection(ArrayList::new));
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
        // After a rollback they are the table's files again.
        compaction
            .originals()
            .forEach(
                file -> files.put(file.location(), file.with(file.deletedIn(), LedgerEntry.NONE)));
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
    List<IndexedFile> fresh =
        live.values().stream()
            .filter(
                file ->
                    !files.containsKey(file.file().location())
                        && !results.contains(file.file().location()))
            .sorted(commits.order())
            .toList();
    for (IndexedFile file : fresh) {
      segments.begin(List.of(next), commits.timeOf(file));
      files.put(
          file.file().location(),
          new Numbered(
              file.file().location(),
              next,
              file.file().recordCount(),
              lastDelete(file),
              LedgerEntry.NONE));
      next += file.file().recordCount();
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

  /**
   * A rollback brings deleted rows back at offsets that consumers have stepped over, so they need
   * new ones.
   */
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
    filesOf.apply(snapshot).forEach(file -> live.put(file.file().location(), file));
    return live;
  }
}
