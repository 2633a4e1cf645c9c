package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.latest.LiveFiles.LiveFile;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.digest.Digest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Brings latest rows from one set of offsets to another. It writes files and commits nothing, so
 * the archiver and the SQL view get their rows in the same way. For one thread.
 *
 * <p>It first reads only the keys of the new records, and keeps each key's newest change. {@link
 * RowLocator} then tells which rows those changes replace. They get position deletes, and only the
 * records that are left are copied. The cost follows the changes, and the keys stay off the heap.
 *
 * <p>A change that is not after its key's row does nothing, so changes may be applied twice.
 */
public final class LatestUpdate implements AutoCloseable {
  /** What to commit. A file that has no live row left is removed, and gets no deletes. */
  public record Files(List<DataFile> added, List<DeleteFile> deletes, List<DataFile> removed) {}

  private final ChangeSource source;
  private final LatestState base;
  private final int partitions;
  private final IntFunction<Range> offsets;
  private final Runnable checkStop;
  private final UnavailableColumns unavailable;
  private final ChangeScan scan;
  private final NewestChanges changes = new NewestChanges();
  private final ValueDonors donors = new ValueDonors();
  private final LatestState.BadRecords bad;

  /**
   * Reads the changes from the ends of {@code base} up to {@code targets}.
   *
   * @param checkStop throws if the work is no longer wanted
   */
  public LatestUpdate(
      ChangeSource source, LatestState base, List<Long> targets, Runnable checkStop) {
    this.source = source;
    this.base = base;
    this.partitions = targets.size();
    this.offsets = p -> new Range(LatestState.at(base.ends(), p), targets.get(p));
    this.checkStop = checkStop;
    this.unavailable = new UnavailableColumns(source.columns());
    this.scan = new ChangeScan(source, unavailable, checkStop);
    try {
      bad = scan.read(offsets, partitions, this::take);
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  public long changedKeys() {
    return changes.keys();
  }

  public LatestState.BadRecords badRecords() {
    return bad;
  }

  /** Whether the changes of each partition can be applied alone, in any order. */
  public boolean isDivisible() {
    return !changes.crossesPartitions() && !changes.removesUnnamedRows() && !hasLostOldRows();
  }

  /** The state in which this update's round has begun, and no partition's changes are applied. */
  public LatestState begun(TableMetadata latest) {
    return new LatestState(
        base.basis(),
        base.round() + 1,
        source.starts(),
        base.ends(),
        IntStream.range(0, partitions).mapToObj(p -> offsets.apply(p).to()).toList(),
        IntStream.range(0, partitions).filter(p -> !offsets.apply(p).isEmpty()).boxed().toList(),
        truncated(),
        hasLostOldRows() ? latest.lastSequenceNumber() : base.purge(),
        base.bad().plus(bad));
  }

  /**
   * Writes the files that apply the changes of some partitions.
   *
   * @param rows the latest rows as of the base, or nothing to start from an empty table
   * @param output the table for which the files are written
   */
  public Files write(
      Optional<Table> rows, RowLocator index, Table output, long fileSize, IntPredicate share) {
    if (rows.isEmpty()) {
      index.close();
    } else if (changes.keys() > 0 || !isDivisible()) {
      index.follow(rows.get(), source, checkStop);
    }
    RowPlaces dead = new RowPlaces();
    ChangeOrder truncated = truncated();
    try (NewRows newRows = new NewRows(source, changes.keys(), unavailable, donors);
        LatestWriter out = new LatestWriter(output, source.columns().schema(), fileSize)) {
      changes.forEach(
          change -> {
            RowLocator.Row old = index.find(requireNonNull(change.key()));
            if (!share.test(change.order().partition())
                || (old != null && !change.order().isAfter(old.order()))) {
              return;
            }
            if (old != null) {
              dead.add(old.place());
            }
            if (change.kind() == Change.Kind.ROW
                && !isGone(
                    requireNonNull(change.key()), change.order(), change.recordKey(), truncated)) {
              newRows.add(change);
            }
          });
      if (changes.removesUnnamedRows() || hasLostOldRows()) {
        index.forEach(
            row -> {
              if (isGone(row.key(), row.order(), row.recordKey(), truncated)) {
                dead.add(row.place());
              }
            });
      }
      if (newRows.lackValues()) {
        findDonors(index);
      }
      newRows.write(out, rows.orElse(output), index, checkStop);
      return withDeletes(out.finish(), dead, index, output);
    }
  }

  @Override
  public void close() {
    changes.close();
    donors.close();
  }

  private void take(Change change) {
    changes.add(change);
    if (change.formerKey() != null) {
      donors.want(change);
    }
  }

  private void findDonors(RowLocator index) {
    scan.read(offsets, partitions, donors::offer);
    // This takes a round that ends between the two events of a changed key, which is rare.
    if (donors.offerRows(index)) {
      scan.read(p -> new Range(0, offsets.apply(p).from()), partitions, donors::offer);
    }
  }

  private @Nullable ChangeOrder truncated() {
    ChangeOrder newer = changes.truncation();
    return newer == null ? base.truncated() : NewestChanges.later(base.truncated(), newer);
  }

  /** Whether the archive's retention has dropped records that may be rows. */
  private boolean hasLostOldRows() {
    return IntStream.range(0, base.ends().size())
        .anyMatch(p -> LatestState.at(source.starts(), p) > LatestState.at(base.starts(), p));
  }

  private boolean isGone(
      Digest key, ChangeOrder row, long recordKey, @Nullable ChangeOrder truncated) {
    return (truncated != null && truncated.isAfter(row))
        || row.offset() < LatestState.at(source.starts(), row.partition())
        || changes.removesRecordKey(recordKey, key, row);
  }

  private static Files withDeletes(
      List<DataFile> added, RowPlaces dead, RowLocator index, Table output) {
    Map<String, RoaringBitmap> positions = new HashMap<>();
    List<DataFile> removed = new ArrayList<>();
    dead.byFile()
        .forEach(
            (number, rows) -> {
              LiveFile file = index.file(number);
              if (rows.getLongCardinality() == file.liveRows()) {
                removed.add(file.file().file());
              } else {
                positions.put(file.file().location(), rows);
              }
            });
    return new Files(added, LatestWriter.deletes(output, positions), removed);
  }
}
