package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.OffsetScanner;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Brings an entry up to a snapshot where the ledger numbers the rows: with {@code append-order} and
 * {@code row-ids}. {@link NumberingStep} has the rules. Not thread-safe.
 */
final class RowNumbering {
  /** {@code files} are those of the entry's snapshot, by location. */
  record Result(RowStore rows, Map<String, IndexedFile> files) {}

  private final OffsetScanner scanner;
  private final Executor readers;
  private FileIndex index = FileIndex.EMPTY;

  RowNumbering(OffsetScanner scanner, Executor readers) {
    this.scanner = scanner;
    this.readers = readers;
  }

  /** {@code oldFiles} are present if the entry is of version 1. */
  Result advance(
      Table table,
      Schema schema,
      Snapshot target,
      LedgerEntry stored,
      Optional<List<FirstVersion.File>> oldFiles,
      RecordShapeHistory.Latest shape,
      SidecarFolder sidecars) {
    TableLayout layout = shape.records().layout();
    ShapedRows shaped = new ShapedRows(table, stored.shapesWith(shape.stored()));
    LedgerEntry entry = stored;
    Map<String, IndexedFile> known = Map.of();
    if (stored.terms().kind() == OffsetSource.Kind.ROW_IDS) {
      if (oldFiles.isPresent() || stored.snapshot() == LedgerEntry.NONE) {
        entry = new RowIdStart(table, scanner, sidecars).adopt(stored, target, schema, shape);
      }
    } else if (oldFiles.isPresent()) {
      Snapshot earliest = new NewCommits(table, stored, target).steps().get(0);
      FirstVersion.Upgraded upgraded =
          FirstVersion.upgrade(
              stored, oldFiles.get(), table, earliest, at -> filesOf(table, at, layout), sidecars);
      entry = upgraded.entry();
      known = upgraded.sources();
    }
    NewCommits commits = new NewCommits(table, entry, target);
    // Before the first use, no row has a number that a compaction could keep.
    List<Snapshot> steps = entry.snapshot() == LedgerEntry.NONE ? List.of(target) : commits.steps();
    Map<String, IndexedFile> live = Map.of();
    for (Snapshot snapshot : steps) {
      RowStore before = new RowStore(entry, shaped, sidecars);
      live = filesOf(table, snapshot, layout);
      entry =
          new NumberingStep(
                  before, new EarlierFiles(table, entry, layout, known), commits, shape.stored())
              .to(snapshot, live, readers);
      known = live;
    }
    return new Result(new RowStore(entry, shaped, sidecars), live);
  }

  private Map<String, IndexedFile> filesOf(Table table, Snapshot snapshot, TableLayout layout) {
    index = index.updated(table, snapshot, layout);
    return byLocation(index);
  }

  private static Map<String, IndexedFile> byLocation(FileIndex files) {
    Map<String, IndexedFile> live = new HashMap<>();
    files.all().forEach(file -> live.put(file.location(), file));
    return live;
  }

  /** The files of an entry's snapshot. They are listed only if some sidecar is missing. */
  private final class EarlierFiles implements RowStore.Sources {
    private final Table table;
    private final @Nullable Snapshot snapshot;
    private final TableLayout layout;
    private final Map<String, IndexedFile> known;
    private @Nullable Map<String, IndexedFile> listed;

    EarlierFiles(
        Table table, LedgerEntry entry, TableLayout layout, Map<String, IndexedFile> known) {
      this.table = table;
      this.snapshot = table.snapshot(entry.snapshot());
      this.layout = layout;
      this.known = known;
    }

    @Override
    public Optional<IndexedFile> find(NumberedFile file) {
      // Removing a lost file from the table must not stop the topic.
      return Optional.ofNullable(known.get(file.location()))
          .or(() -> Optional.ofNullable(listed().get(file.location())))
          .filter(found -> table.io().newInputFile(found.location()).exists());
    }

    private synchronized Map<String, IndexedFile> listed() {
      if (listed == null) {
        listed = byLocation(index.updated(table, snapshot, layout));
      }
      return listed;
    }
  }
}
