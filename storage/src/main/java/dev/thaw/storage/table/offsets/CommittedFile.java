package dev.thaw.storage.table.offsets;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.collectingAndThen;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.thaw.storage.table.index.IndexedFile;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;

/**
 * One data file, however many manifest entries a snapshot has for it.
 *
 * @param newest the last entry. The fewest deletes apply to it, so it has the rows of all entries.
 */
public record CommittedFile(IndexedFile newest, List<DataFile> entries) {
  /** Groups the entries by location, and keeps their order. */
  public static Map<String, CommittedFile> of(List<IndexedFile> entries) {
    return entries.stream()
        .collect(
            groupingBy(
                IndexedFile::location,
                LinkedHashMap::new,
                collectingAndThen(toList(), CommittedFile::ofOnePath)));
  }

  public String location() {
    return newest.location();
  }

  public boolean isCommittedTwice() {
    return entries.size() > 1;
  }

  /** Returns a key that stays equal for as long as the file has the same rows. */
  public List<String> version() {
    return Stream.concat(
            Stream.of(location()),
            newest.deletes().stream()
                .map(deletes -> deletes.location() + "#" + deletes.contentOffset())
                .sorted())
        .toList();
  }

  /** Returns the file with every row that was written, whatever has been deleted since. */
  public static CommittedFile asWritten(DataFile file) {
    return new CommittedFile(IndexedFile.of(file), List.of(file));
  }

  private static CommittedFile ofOnePath(List<IndexedFile> entries) {
    IndexedFile newest =
        Collections.max(entries, Comparator.comparingLong(CommittedFile::sequence));
    return new CommittedFile(newest, entries.stream().map(IndexedFile::file).toList());
  }

  private static long sequence(IndexedFile entry) {
    return requireNonNullElse(entry.file().dataSequenceNumber(), 0L);
  }
}
