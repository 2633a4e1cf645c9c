package dev.thaw.storage.table.offsets;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PlanStore;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;

/**
 * The offsets of some data files whose statistics do not tell them. To survey a file is to read its
 * position columns. The results are one object in a {@link PlanStore}. It is thread-safe.
 */
public final class FileSurveys {
  /** A larger set is written again only when it has grown by a sixteenth. */
  private static final int ALWAYS_WRITTEN = 4096;

  /** Reads the position columns of one table's files. */
  public record Reader(GenericReader rows, Schema schema, TableLayout layout, Executor threads) {}

  record Stored(Map<String, FileOffsets> files) {}

  private final PlanStore store;
  private final String name;
  private final Map<String, FileOffsets> byFile = new ConcurrentHashMap<>();
  private int unsaved;

  /** Blocks for the stored object. */
  public FileSurveys(PlanStore store, String name) {
    this.store = store;
    this.name = name;
    store.read(name, Stored.class).ifPresent(stored -> byFile.putAll(stored.files));
  }

  /** Returns what the file's statistics or an earlier survey say. */
  public Optional<FileOffsets> of(IndexedFile file) {
    return FileOffsets.ofStatistics(file).or(() -> Optional.ofNullable(byFile.get(key(file))));
  }

  /**
   * Reads those of the files that are not known yet, and returns why any could not be read. Callers
   * take turns, since the readers of several partitions mostly want the same files.
   */
  public synchronized Map<IndexedFile, RuntimeException> survey(
      List<IndexedFile> files, Reader reader, int maxFailures) {
    Map<IndexedFile, RuntimeException> failures =
        Collections.synchronizedMap(new IdentityHashMap<>());
    TableLayout positions = reader.layout.positionsOnly();
    int before = byFile.size();
    ParallelReads.forEach(
        files.stream().filter(file -> of(file).isEmpty()).toList(),
        reader.threads,
        file -> {
          try {
            if (failures.size() < maxFailures) {
              byFile.put(key(file), FileOffsets.read(reader.rows, file, reader.schema, positions));
            }
          } catch (UnreadableFileException e) {
            failures.put(file, e);
          }
        });
    grewFrom(before);
    return failures;
  }

  /**
   * Like {@link #survey}, but throws if a file cannot be read. What was read until then is kept.
   */
  public void require(List<IndexedFile> files, Reader reader) {
    for (RuntimeException failure : survey(files, reader, 1).values()) {
      throw failure;
    }
  }

  /** Takes over what {@code other} knows of these files. */
  public synchronized void copyFrom(FileSurveys other, List<IndexedFile> files) {
    int before = byFile.size();
    for (IndexedFile file : files) {
      Optional.ofNullable(other.byFile.get(key(file)))
          .ifPresent(found -> byFile.put(key(file), found));
    }
    grewFrom(before);
  }

  public long heapBytes() {
    return 256
        + byFile.entrySet().stream()
            .mapToLong(one -> 100 + one.getKey().length() + one.getValue().heapBytes())
            .sum();
  }

  void keepOnly(List<IndexedFile> files) {
    byFile.keySet().retainAll(files.stream().map(FileSurveys::key).collect(toSet()));
  }

  int size() {
    return byFile.size();
  }

  private void grewFrom(int before) {
    unsaved += byFile.size() - before;
    if (unsaved > 0 && (byFile.size() <= ALWAYS_WRITTEN || unsaved >= byFile.size() / 16)) {
      unsaved = 0;
      store.writeSoon(name, () -> new Stored(new HashMap<>(byFile)));
    }
  }

  /** A survey counts only for a file that the table describes in the same way. */
  private static String key(IndexedFile file) {
    DataFile data = file.file();
    return data.location()
        + " "
        + data.fileSizeInBytes()
        + " "
        + data.recordCount()
        + " "
        + requireNonNullElse(data.firstRowId(), -1L);
  }
}
