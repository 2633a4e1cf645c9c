package dev.thaw.storage.sql.view;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.offsets.CommittedFile;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PartitionMap;

/** Shows from manifest entries alone that Thaw's own files need not be read for repeats. */
final class RepeatFreeProof {
  private RepeatFreeProof() {}

  /**
   * A name alone proves too little, since Thaw's maintenance also rewrites what others have added.
   * But Thaw gives a file a sort order only after it has seen its offsets rise strictly, and the
   * archiver's own files never overlap within one partition of the table.
   */
  static boolean covers(Table table, Stream<CommittedFile> files) {
    FileNames names = FileNames.of(table);
    PartitionMap<IndexedFile> last = PartitionMap.create(table.specs());
    for (IndexedFile file :
        files
            .map(CommittedFile::newest)
            .sorted(
                Comparator.comparingLong((IndexedFile each) -> each.partitions().min())
                    .thenComparing(IndexedFile.BY_OFFSET))
            .toList()) {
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
