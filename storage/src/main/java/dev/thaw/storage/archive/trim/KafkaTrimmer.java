package dev.thaw.storage.archive.trim;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.io.InputFile;

/** Deletes from Kafka the offsets that a {@link TrimPlan} allows. */
public final class KafkaTrimmer {
  private KafkaTrimmer() {}

  /** Throws unless every file that is to be the only copy exists and has its size. */
  public static void requireFiles(ArchiveTable table, TrimPlan plan) {
    plan.toDelete()
        .forEach((partition, range) -> requireFiles(table, table.index().files(partition), range));
  }

  /** Returns how many offsets it deleted. */
  public static long trim(ArchiveTable table, TrimPlan plan) {
    if (plan.toDelete().isEmpty()) {
      return 0;
    }

    table.topic().requireUnchanged(table.iceberg().name());
    Map<Integer, Long> newStarts = new HashMap<>();
    plan.toDelete().forEach((partition, range) -> newStarts.put(partition, range.to()));
    table.topic().deleteBefore(newStarts);
    return plan.toDelete().values().stream().mapToLong(Range::size).sum();
  }

  private static void requireFiles(ArchiveTable table, List<IndexedFile> files, Range offsets) {
    for (IndexedFile file : files) {
      if (file.mayHold(offsets.from(), offsets.to())) {
        InputFile stored = table.iceberg().io().newInputFile(file.file().location());
        if (!stored.exists() || stored.getLength() != file.file().fileSizeInBytes()) {
          throw new UnusableTableException(
              "nothing was trimmed, because %s is missing or has the wrong size. %s"
                  .formatted(
                      stored.location(),
                      UnreadableFileException.wayOut(table.topic().name(), stored.location())));
        }
      }
    }
  }
}
