package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.replay.settings.OffsetSource;
import dev.thaw.storage.replay.tabletopic.RowStore.KnownRow;
import dev.thaw.storage.replay.tabletopic.sidecar.DigestFile;
import dev.thaw.storage.replay.tabletopic.sidecar.NumberWriter;
import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.offsets.ParallelReads;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a ledger's entry to one later snapshot, by comparing the two states, so the commits between
 * may have expired. A row that has moved to another file unchanged keeps its number. Every other
 * row that is new, changed or brought back gets a number above all earlier ones. No number is given
 * out twice, and none comes back once it has been a gap.
 *
 * <p>It reads only the files that differ, and an appended file not at all. Use it once.
 */
final class NumberingStep {
  private static final Logger LOG = LoggerFactory.getLogger(NumberingStep.class);

  /** The rows that a file has lost. They are worked out only if some new file may have them. */
  private record Loss(NumberedFile file, Supplier<Optional<RoaringBitmap>> positions) {}

  private final RowStore before;
  private final RowStore.Sources sources;
  private final SidecarFolder sidecars;
  private final NewCommits commits;
  private final LedgerEntryBuilder builder;
  private final Map<String, NumberedFile> files = new ConcurrentSkipListMap<>();
  private final Map<String, Loss> losses = new ConcurrentSkipListMap<>();
  private long next;

  NumberingStep(
      RowStore before, RowStore.Sources sources, NewCommits commits, LedgerEntry.Shape shape) {
    this.before = before;
    this.sources = sources;
    this.sidecars = before.sidecars();
    this.commits = commits;
    this.builder = new LedgerEntryBuilder(before.entry(), shape);
    this.next = before.entry().end(0);
  }

  /** {@code live} has the snapshot's files by location. */
  LedgerEntry to(Snapshot snapshot, Map<String, IndexedFile> live, Executor readers) {
    List<NumberedFile> withOtherDeletes = new ArrayList<>();
    for (NumberedFile file : before.entry().files()) {
      IndexedFile now = live.get(file.location());
      if (now == null || now.file().recordCount() != file.rows()) {
        remove(file);
      } else if (file.hasDeletesOf(now)) {
        files.put(file.location(), file);
      } else {
        withOtherDeletes.add(file);
      }
    }
    ParallelReads.forEach(
        withOtherDeletes,
        readers,
        file -> followDeletes(file, requireNonNull(live.get(file.location()))));
    add(live.values().stream().filter(file -> !files.containsKey(file.location())).toList());
    return builder.build(snapshot, List.of(next), List.copyOf(files.values()));
  }

  private void remove(NumberedFile file) {
    losses.put(
        file.location(),
        new Loss(
            file,
            () ->
                before
                    .deleted(file, sources)
                    .map(deleted -> RoaringBitmap.flip(deleted, 0, file.rows()))));
  }

  private void followDeletes(NumberedFile file, IndexedFile now) {
    RoaringBitmap deleted = before.findDeleted(now);
    Optional<RoaringBitmap> earlier = before.deleted(file, sources).filter(deleted::contains);
    if (earlier.isEmpty()) {
      // A rollback has brought rows back, whose gaps consumers have passed. They need new numbers,
      // so the file counts as rewritten.
      remove(file);
      return;
    }
    RoaringBitmap lost = RoaringBitmap.andNot(deleted, earlier.get());
    NumberedFile kept =
        file.withDeletesOf(now, lost.isEmpty() ? file.deletedId() : sidecars.newId());
    if (!lost.isEmpty()) {
      before.deletedFile(kept).write(deleted);
      losses.put(file.location(), new Loss(file, () -> Optional.of(lost)));
    }
    files.put(file.location(), kept);
  }

  private void add(List<IndexedFile> added) {
    Comparator<IndexedFile> order =
        Comparator.comparingLong(this::leastNumber).thenComparing(commits.order());
    try (RemovedRows removed = new RemovedRows()) {
      // An appended row is new even if an equal one has just gone.
      if (!added.stream().allMatch(commits::wasAppended)) {
        losses.values().forEach(loss -> collect(loss, removed));
      }
      for (IndexedFile file : added.stream().sorted(order).toList()) {
        files.put(
            file.location(),
            removed.isEmpty() || commits.wasAppended(file)
                ? numberAll(file)
                : match(file, removed));
      }
    }
  }

  private void collect(Loss loss, RemovedRows removed) {
    long unknown =
        loss.positions
            .get()
            .map(positions -> before.read(loss.file, positions, sources, removed::add))
            .orElse(loss.file.rows());
    if (unknown > 0) {
      LOG.warn(
          "{} is gone, and the ledger's sidecars lack {} of its rows. Those that the table still"
              + " has get new offsets",
          loss.file.location(),
          unknown);
    }
  }

  private NumberedFile numberAll(IndexedFile file) {
    builder.begin(List.of(next), commits.timeOf(file));
    NumberedFile numbered =
        NumberedFile.consecutive(file, Math.max(next, leastNumber(file)), sidecars);
    next = numbered.first() + numbered.rows();
    return numbered;
  }

  private NumberedFile match(IndexedFile file, RemovedRows removed) {
    String id = sidecars.newId();
    long firstNew = next;
    ShapedRows shaped = before.shaped();
    NumberedFile numbered;
    try (NumberWriter numbers = new NumberWriter(sidecars, id);
        DigestFile.Writer digests =
            new DigestFile(sidecars, id, file.file().recordCount()).create()) {
      int shape = shaped.latestShape();
      shaped.read(
          file,
          row -> {
            KnownRow known =
                removed.take(row).orElseGet(() -> new KnownRow(next++, shape, row.digest(shape)));
            numbers.put(row.position(), known.number());
            digests.put(row.position(), known.digest());
          });
      digests.finish();
      numbered = NumberedFile.written(file, id, numbers, sidecars);
    }
    if (!numbered.deletedId().isEmpty()) {
      before.deletedFile(numbered).write(before.findDeleted(file));
    }
    if (next > firstNew) {
      builder.begin(List.of(firstNew), commits.timeOf(file));
    }
    return numbered;
  }

  /** With {@code row-ids}, a new file's rows get their ids unless those numbers are taken. */
  private long leastNumber(IndexedFile file) {
    return before.entry().terms().kind() == OffsetSource.Kind.ROW_IDS
        ? requireNonNullElse(file.file().firstRowId(), 0L)
        : 0;
  }
}
