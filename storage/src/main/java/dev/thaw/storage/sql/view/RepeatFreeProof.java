package dev.thaw.storage.sql.view;

import static dev.thaw.storage.table.index.IndexedFile.BY_OFFSET;
import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.offsets.CommittedFile;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PartitionMap;

/** Proves from manifest entries alone that Thaw's own files need not be read for repeats. */
final class RepeatFreeProof {
  private RepeatFreeProof() {}

  /**
   * A file's name proves too little, because maintenance also rewrites files that others added. But
   * Thaw gives a file a sort order only after it has seen the offsets rise strictly, and the
   * archiver's own files never overlap within one partition of the table.
   */
  static boolean covers(Table table, Stream<CommittedFile> files) {
    FileNames names = FileNames.of(table);
    PartitionMap<IndexedFile> last = PartitionMap.create(table.specs());
    Comparator<IndexedFile> byPartition = Comparator.comparingLong(file -> file.partitions().min());
    List<IndexedFile> sorted =
        files.map(CommittedFile::newest).sorted(byPartition.thenComparing(BY_OFFSET)).toList();
    for (IndexedFile file : sorted) {
      DataFile data = file.file();
      if (names.numberOf(data.location()).isEmpty()
          || !file.partitions().isSingle()
          || requireNonNullElse(data.sortOrderId(), 0) == 0) {
        return false;
      }
      IndexedFile previous = last.put(data.specId(), data.partition(), file);
      if (previous != null && previous.overlaps(file)) {
        return false;
      }
    }
    return true;
  }
}
