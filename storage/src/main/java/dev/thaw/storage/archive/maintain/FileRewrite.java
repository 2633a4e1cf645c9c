package dev.thaw.storage.archive.maintain;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.SnapshotChange;
import dev.thaw.storage.archive.commit.StaleFilesException;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.generic.FormScan;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.parquet.ParquetFile;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.write.ColumnarCopy;
import dev.thaw.storage.table.write.DataFileFanout;
import dev.thaw.storage.table.write.RowFormat;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Replaces some data files by others in one commit, unless another commit changes them first. */
final class FileRewrite {
  static final long MAX_BYTES = 256 << 20;
  static final int MAX_FILES = 5000;

  /** Writes a row, as it is or changed, or leaves it out. */
  interface RowStep {
    void pass(RowFormat format, Record row, DataFileFanout out);
  }

  private interface FileStep {
    void pass(IndexedFile file, RowFormat format, DataFileFanout out);
  }

  private final ArchiveTable table;
  private final long fileSize;
  private final InstantSource clock;
  private final Instant begun;
  private final Instant deadline;

  private final TableLayout layout;
  private final GenericReader reader;
  private final RowFormat format;
  private final Map<List<Object>, RowFormat> formats = new HashMap<>();
  private final Map<String, IndexedFile> removed = new LinkedHashMap<>();
  private final List<DataFile> added = new ArrayList<>();
  private final Map<Integer, Long> starts = new HashMap<>();
  private long bytesRead;
  private @Nullable RewriteFiles staged;

  FileRewrite(ArchiveTable table, long fileSize, Duration maxTime, InstantSource clock) {
    Table iceberg = table.iceberg();
    this.table = table;
    this.fileSize = fileSize;
    this.clock = clock;
    this.begun = clock.instant();
    this.deadline = begun.plus(maxTime);

    this.layout = ThawLayout.bind(iceberg);
    this.reader = new GenericReader(table.forReading());
    this.format = new RowFormat(iceberg, iceberg.schema().columns());
  }

  RowFormat format() {
    return format;
  }

  List<DataFile> added() {
    return added;
  }

  /** Whether it is time to commit: a larger rewrite loses more to a conflict or a crash. */
  boolean isFull() {
    return !removed.isEmpty()
        && (bytesRead >= MAX_BYTES
            || removed.size() + added.size() >= MAX_FILES
            || clock.instant().isAfter(deadline));
  }

  boolean has(IndexedFile file) {
    return removed.containsKey(file.file().location());
  }

  /** Rewrites the files in order, without their deleted rows. If it throws, nothing changed. */
  void replace(List<IndexedFile> files, RowStep step) {
    // A little more than a file's size is better than a tiny second file.
    replace(files, (file, same, out) -> passRows(file, same, step, out), 2 * fileSize);
  }

  /**
   * Makes one file of a run. An open file's size is estimated before compression, so a limit could
   * cut the run into the same files again, without end.
   */
  void merge(List<IndexedFile> run) {
    replace(run, this::copy, Long.MAX_VALUE);
  }

  private void replace(List<IndexedFile> files, FileStep step, long maxSize) {
    files.forEach(this::verify);
    // Copied rows keep their refill mark. A file has only one mark, so it gets the lowest.
    int filled =
        files.stream()
            .mapToInt(file -> FileNames.filledThrough(file.file().location()))
            .min()
            .orElse(0);
    try (DataFileFanout out =
        new DataFileFanout(table.iceberg(), maxSize, DataFileFanout.MAX_OPEN)) {
      for (IndexedFile file : files) {
        step.pass(file, formatFor(file.file(), filled), out);
      }
      added.addAll(out.finish());
    }
    files.forEach(this::drop);
    bytesRead += files.stream().mapToLong(file -> file.file().fileSizeInBytes()).sum();
  }

  /** Rows keep their partitioning, since a newer one could split a file into thousands. */
  private RowFormat formatFor(DataFile file, int filled) {
    boolean isLate = FileNames.isLate(file.location());
    return formats.computeIfAbsent(
        List.of(file.specId(), filled, isLate),
        key -> format.forCopies(file.specId(), filled, isLate));
  }

  private void copy(IndexedFile file, RowFormat same, DataFileFanout out) {
    if (!ColumnarCopy.tryCopy(table.forReading().io(), file, same, out)) {
      reader.read(file, format.schema(), row -> out.write(same, row));
    }
  }

  private void passRows(IndexedFile file, RowFormat same, RowStep step, DataFileFanout out) {
    reader.read(file, format.schema(), row -> step.pass(same, row, out));
  }

  void drop(IndexedFile file) {
    removed.put(file.file().location(), file);
  }

  void moveStart(int partition, long start) {
    starts.put(partition, start);
  }

  /** Returns false if there was nothing to do, or if another commit has outdated the rewrite. */
  boolean commit() {
    return commit(UnaryOperator.identity());
  }

  /** Like {@link #commit()}, for a rewrite that has changed what the rows' columns hold. */
  boolean commitRevised() {
    return commit(SnapshotChange::revising);
  }

  private boolean commit(UnaryOperator<SnapshotChange> marking) {
    Function<Table, SnapshotUpdate<?>> update = this::update;
    try {
      return !removed.isEmpty() && table.commit(progress -> attempt(progress, update).map(marking));
    } catch (StaleFilesException e) {
      LoggerFactory.getLogger(FileRewrite.class)
          .debug("Giving up a rewrite of {}", table.iceberg().name(), e);
      return false;
    }
  }

  /** Copying checks the pages too, but only this tells a damaged file from a failed write. */
  private void verify(IndexedFile file) {
    try {
      ParquetFile.verify(table.forReading().io(), file.file(), layout);
      // A copy would turn a missing column into nulls, which no reader could tell from real ones.
      FormScan.requireWhole(reader, layout, file);
    } catch (RuntimeException e) {
      throw new DamagedFileException(file.file().location(), e);
    }
  }

  /**
   * A file that has gone, or has had rows deleted meanwhile, must not come back. Iceberg's own
   * check needs every snapshot since the start, which on a busy table have expired by the end.
   */
  private boolean isStillValid() {
    FileIndex index = table.index();
    Map<String, IndexedFile> now =
        index.all().stream()
            .filter(this::has)
            .collect(toMap(file -> file.file().location(), file -> file, (one, same) -> one));
    // Rows that were read without the form columns would have become tombstones.
    return ThawLayout.bind(table.iceberg()).form() == layout.form()
        && now.size() == removed.size()
        && removed.entrySet().stream()
            .allMatch(
                old ->
                    deletes(old.getValue()).equals(deletes(requireNonNull(now.get(old.getKey())))))
        && starts.entrySet().stream()
            .allMatch(
                start ->
                    index.files(start.getKey()).stream()
                        .allMatch(file -> has(file) || file.offsets().min() >= start.getValue()));
  }

  private static Set<String> deletes(IndexedFile file) {
    return file.deletes().stream()
        .map(delete -> delete.location() + "#" + delete.contentOffset())
        .collect(toSet());
  }

  private Optional<SnapshotChange> attempt(
      ArchiveProgress progress, Function<Table, SnapshotUpdate<?>> update) {
    if (!isStillValid()) {
      return Optional.empty();
    }
    if (staged != null) {
      staged.validateFromSnapshot(table.iceberg().currentSnapshot().snapshotId());
    }
    return Optional.of(new SnapshotChange(withNewStarts(progress), added, begun, update));
  }

  private Map<Integer, OffsetCoverage> withNewStarts(ArchiveProgress progress) {
    Map<Integer, OffsetCoverage> partitions = new HashMap<>(progress.coverage());
    partitions.replaceAll(
        (partition, coverage) -> coverage.withoutOffsetsBelow(starts.getOrDefault(partition, 0L)));
    return partitions;
  }

  private RewriteFiles update(Table staging) {
    RewriteFiles rewrite =
        staging.newRewrite().validateFromSnapshot(staging.currentSnapshot().snapshotId());
    removed.values().forEach(file -> rewrite.deleteFile(file.file()));
    added.forEach(rewrite::addFile);
    staged = rewrite;
    return rewrite;
  }
}
