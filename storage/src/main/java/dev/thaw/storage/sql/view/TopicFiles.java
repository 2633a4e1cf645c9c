package dev.thaw.storage.sql.view;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.sql.settings.HotLimits;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.FileStatistics;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.CommittedFile;
import dev.thaw.storage.table.offsets.FileRepeats;
import dev.thaw.storage.table.offsets.OffsetScanner;
import dev.thaw.storage.table.offsets.RepeatFinder;
import dev.thaw.storage.table.offsets.TableOffsets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/** Finds a topic's files in a table, and hides repeats and other topics. Not thread-safe. */
final class TopicFiles {
  /** Bounds the sets of offsets that are used to find repeats. */
  private static final long MAX_OFFSET_BYTES = Runtime.getRuntime().maxMemory() / 32;

  private final TableLayout layout;
  private final HotLimits limits;
  private final OffsetScanner scanner;
  private final RepeatFinder finder;
  private FileIndex ofTopic = FileIndex.EMPTY;
  private FileIndex all = FileIndex.EMPTY;
  private @Nullable Snapshot indexed;

  /** The rows that merged hides in the indexed snapshot, or null until they are first needed. */
  private @Nullable List<SurplusRows> surplus;

  private final Set<Long> snapshotsWithoutOthers = new HashSet<>();
  private @Nullable Long snapshotWithOthers;

  TopicFiles(TableLayout layout, ViewResources resources) {
    this.layout = layout;
    this.limits = resources.limits();
    this.scanner = new OffsetScanner(resources.scanThreads(), PlanStore.NONE);
    this.finder = new RepeatFinder(layout, resources.scanThreads(), MAX_OFFSET_BYTES);
  }

  /** Returns the files of the current snapshot that may hold rows of the topic. */
  List<IndexedFile> ofTopic(Table table) {
    index(table);
    return ofTopic.all();
  }

  TableOffsets scanOffsets(Table table) {
    return scanner.scan(table, table.schema(), layout, ofTopic(table));
  }

  /** Whether time travel could show rows of other topics. Each snapshot is checked once. */
  boolean historyHasOthers(Table table, PositionDeleteCache deleteCache) {
    TableLayout.Topic topic = layout.topic().orElse(null);
    if (topic == null) {
      return false;
    }
    snapshotsWithoutOthers.removeIf(id -> table.snapshot(id) == null);
    if (snapshotWithOthers != null && table.snapshot(snapshotWithOthers) != null) {
      return true;
    }
    for (Snapshot snapshot : table.snapshots()) {
      if (!snapshotsWithoutOthers.contains(snapshot.snapshotId())
          && hasOthers(table, snapshot, topic, deleteCache)) {
        snapshotWithOthers = snapshot.snapshotId();
        return true;
      }
      snapshotsWithoutOthers.add(snapshot.snapshotId());
    }
    return false;
  }

  /** Hides the rows of other topics in a file set that includes the whole table. */
  void hideOthers(Table table, ViewFileSet fileSet) {
    Stream<CommittedFile> files = CommittedFile.of(ofTopic(table)).values().stream();
    hide(files.filter(this::mayHaveOthers).map(SurplusRows::ofOtherTopics).toList(), fileSet);
  }

  /** Like {@link #hideOthers}, and also leaves only one row for each of the topic's records. */
  void hideOthersAndRepeats(Table table, ViewFileSet fileSet) {
    index(table);
    if (surplus == null) {
      surplus = findSurplus(table);
    }
    hide(surplus, fileSet);
  }

  private List<SurplusRows> findSurplus(Table table) {
    Map<String, CommittedFile> files = CommittedFile.of(ofTopic.all());
    Predicate<Set<String>> distinct =
        group ->
            (group.size() == 1
                    && group.stream()
                        .allMatch(
                            location ->
                                scanner.sawRising(requireNonNull(files.get(location)).newest())))
                || RepeatFreeProof.covers(
                    table, group.stream().map(location -> requireNonNull(files.get(location))));
    Map<String, FileRepeats> repeats =
        RepeatFreeProof.covers(table, files.values().stream())
            ? Map.of()
            : finder.find(table, scanOffsets(table), files, distinct);
    List<SurplusRows> found = new ArrayList<>();
    for (CommittedFile file : files.values()) {
      if (mayHaveOthers(file) || file.isCommittedTwice() || repeats.containsKey(file.location())) {
        FileRepeats own = repeats.getOrDefault(file.location(), FileRepeats.NONE);
        found.add(new SurplusRows(file, own, file.isCommittedTwice()));
      }
    }
    return found;
  }

  private boolean mayHaveOthers(CommittedFile file) {
    return layout.topic().isPresent() && !file.newest().whole();
  }

  private void hide(List<SurplusRows> files, ViewFileSet fileSet) {
    if (layout.topic().isPresent()) {
      Set<String> own = ofTopic.all().stream().map(IndexedFile::location).collect(toSet());
      all.all().stream()
          .map(IndexedFile::file)
          .filter(file -> !own.contains(file.location()))
          .forEach(fileSet.removed::add);
    }
    long hiddenCount = 0;
    for (SurplusRows rows : files) {
      HiddenRows hidden = fileSet.deleteCache.hiding(rows, layout);
      hiddenCount += hidden.deletes().isPresent() ? hidden.rows() : 0;
      if (hiddenCount > limits.records()) {
        throw new UnusableTableException(
            "more than %d rows of its table are repeats or of other topics, and share their files with rows that must show. Delete the repeats, partition the table by topic, and rewrite its files, or raise `sql.max-hot-records`"
                .formatted(limits.records()));
      }
      rows.hide(hidden, fileSet);
    }
  }

  private boolean hasOthers(
      Table table, Snapshot snapshot, TableLayout.Topic topic, PositionDeleteCache deleteCache) {
    try (CloseableIterable<DataFile> files =
        snapshotsWithoutOthers.contains(snapshot.parentId())
            ? CloseableIterable.withNoopClose(
                SnapshotChanges.builderFor(table).snapshot(snapshot).build().addedDataFiles())
            : CloseableIterable.transform(
                table.newScan().useSnapshot(snapshot.snapshotId()).includeColumnStats().planFiles(),
                FileScanTask::file)) {
      for (DataFile file : files) {
        SurplusRows others = SurplusRows.ofOtherTopics(CommittedFile.asWritten(file));
        if (!FileStatistics.trusted(table, file).holdsOnly(topic)
            && deleteCache.hiding(others, layout).rows() > 0) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the manifests of " + table.name(), e);
    }
  }

  private void index(Table table) {
    if (!Objects.equals(table.currentSnapshot(), indexed)) {
      ofTopic = ofTopic.updated(table, layout);
      all = layout.topic().isPresent() ? all.updated(table, TableLayout.NONE) : ofTopic;
      indexed = table.currentSnapshot();
      surplus = null;
    }
  }
}
