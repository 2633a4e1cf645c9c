package dev.thaw.storage.view;

import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.layout.FileNames;
import dev.thaw.storage.survey.CommittedFile;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PartitionMap;

/** Knows the files that need not be read for repeats, since Thaw commits each record once. */
final class ArchiverFiles {
  private ArchiverFiles() {}

  /**
   * A name alone proves too little, since Thaw's maintenance also rewrites what others have added.
   * The archiver's own files never overlap within one partition of the table.
   */
  static boolean areAll(Table table, Stream<CommittedFile> files) {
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
          || data.recordCount() > file.offsets().max() - file.offsets().min() + 1) {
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
