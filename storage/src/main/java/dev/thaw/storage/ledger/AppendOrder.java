package dev.thaw.storage.ledger;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.ledger.Entry.Compaction;
import dev.thaw.storage.ledger.Entry.Numbered;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/**
 * Numbers rows in the order that their files were added. Every file of the table either has
 * numbers, or is the result of a compaction whose originals have, and can still be read. Numbers
 * only rise.
 */
public final class AppendOrder {
  private final Table table;
  private final Function<Snapshot, List<IndexedFile>> filesOf;
  private final Commits commits;
  private final Segments segments;
  private final Map<String, Numbered> files = new LinkedHashMap<>();
  private final List<Compaction> compactions;
  private long next;

  private AppendOrder(
      Table table,
      Function<Snapshot, List<IndexedFile>> filesOf,
      Entry entry,
      Commits commits,
      Segments segments) {
    this.table = table;
    this.filesOf = filesOf;
    this.commits = commits;
    this.segments = segments;
    this.compactions = new ArrayList<>(entry.compactions());
    this.next = entry.end(0);
    entry.files().forEach(file -> files.put(file.location(), file));
  }

  public static Entry advance(
      Table table,
      Function<Snapshot, List<IndexedFile>> filesOf,
      Entry entry,
      Snapshot target,
      Segments segments) {
    AppendOrder order =
        new AppendOrder(table, filesOf, entry, new Commits(table, entry, target), segments);
    // Before the first use no row has a number that a compaction could keep.
    for (Snapshot snapshot :
        entry.snapshot() == Entry.NONE ? List.<Snapshot>of() : order.commits.snapshots()) {
      Snapshot parent = snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
      if (DataOperations.REPLACE.equals(snapshot.operation()) && parent != null) {
        order.compact(parent, snapshot);
      }
    }
    order.reconcile(order.live(target));
    return new Entry(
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
    reconcile(before);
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
        originals.add(
            new Numbered(file.location(), file.first(), file.rows(), parent.snapshotId()));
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

  private void reconcile(Map<String, IndexedFile> live) {
    for (Compaction compaction : List.copyOf(compactions)) {
      if (!holds(compaction, live)) {
        compactions.remove(compaction);
        // After a rollback they are the table's files again.
        compaction
            .originals()
            .forEach(
                file ->
                    files.put(
                        file.location(),
                        new Numbered(file.location(), file.first(), file.rows(), Entry.NONE)));
      }
    }
    files.keySet().retainAll(live.keySet());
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
          new Numbered(file.file().location(), next, file.file().recordCount(), Entry.NONE));
      next += file.file().recordCount();
    }
  }

  /** Whether the originals can be read, and still have just the rows that the results have. */
  private boolean holds(Compaction compaction, Map<String, IndexedFile> live) {
    return compaction.originals().stream().allMatch(file -> table.snapshot(file.heldBy()) != null)
        && compaction.results().stream()
            .map(live::get)
            .allMatch(
                result ->
                    result != null
                        && result.deletes().stream()
                            .allMatch(
                                delete ->
                                    delete.dataSequenceNumber() <= compaction.sequenceNumber()));
  }

  private Map<String, IndexedFile> live(Snapshot snapshot) {
    Map<String, IndexedFile> live = new TreeMap<>();
    filesOf.apply(snapshot).forEach(file -> live.put(file.file().location(), file));
    return live;
  }
}
