package dev.thaw.storage.table.diff;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.ManifestFileUtil;
import org.apache.iceberg.util.Pair;
import org.jspecify.annotations.Nullable;

/**
 * Says where delete files can make a difference. A file of position deletes may apply to its whole
 * partition and name only a few data files, so this reads it, once. It lasts for one comparison.
 */
final class DeleteReach {
  private static final Range ALL_ROWS = new Range(0, Integer.MAX_VALUE);

  private final Table table;
  private final GenericReader reader;
  private final Map<String, Set<String>> dataFiles = new HashMap<>();

  DeleteReach(Table table) {
    this.table = table;
    this.reader = new GenericReader(table);
  }

  static List<DeleteFile> inOnlyOne(List<DeleteFile> some, List<DeleteFile> others) {
    Set<String> inBoth = some.stream().map(DeleteReach::name).collect(toCollection(HashSet::new));
    inBoth.retainAll(others.stream().map(DeleteReach::name).collect(toSet()));
    return Stream.concat(some.stream(), others.stream())
        .filter(file -> !inBoth.contains(name(file)))
        .toList();
  }

  /** {@code locationHashes} are those of the manifest's files, in order, if they are known. */
  boolean mayReach(DeleteFile delete, ManifestFile manifest, int @Nullable [] locationHashes) {
    if (manifest.minSequenceNumber() > delete.dataSequenceNumber()) {
      return false;
    } else if (!isEquality(delete) && locationHashes != null) {
      return dataFilesOf(delete).stream()
          .anyMatch(location -> Arrays.binarySearch(locationHashes, location.hashCode()) >= 0);
    }
    return delete.partition().size() == 0
        || delete.specId() != manifest.partitionSpecId()
        || ManifestFileUtil.canContainAny(
            manifest, List.of(Pair.of(delete.specId(), delete.partition())), table.specs());
  }

  /** A rewrite of delete files changes them, but not the rows that they remove. */
  boolean mayDiffer(FileDifference.Versions file) {
    List<DeleteFile> changed = inOnlyOne(file.before().deletes(), file.after().deletes());
    return changed.stream().anyMatch(DeleteReach::isEquality)
        || (changed.stream()
                .anyMatch(delete -> dataFilesOf(delete).contains(file.after().location()))
            && !reader
                .deletedRows(file.before(), ALL_ROWS)
                .equals(reader.deletedRows(file.after(), ALL_ROWS)));
  }

  private Set<String> dataFilesOf(DeleteFile positions) {
    return dataFiles.computeIfAbsent(name(positions), any -> reader.dataFilesOf(positions));
  }

  private static boolean isEquality(DeleteFile file) {
    return file.content() == FileContent.EQUALITY_DELETES;
  }

  /** One file can hold many deletion vectors. */
  private static String name(DeleteFile file) {
    return file.location() + "#" + file.contentOffset() + "@" + file.dataSequenceNumber();
  }
}
