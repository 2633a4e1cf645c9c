package dev.thaw.storage.archive.commit;

import dev.thaw.storage.record.OffsetCoverage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;

/**
 * The advances that a commit accepts, and the coverage after them. An advance is accepted only if
 * it starts from the partition's current coverage, so no offset is skipped or added twice.
 */
public record CommitPlan(List<CoverageAdvance> accepted, Map<Integer, OffsetCoverage> coverage) {
  public static CommitPlan of(
      Map<Integer, OffsetCoverage> current, List<CoverageAdvance> advances) {
    Map<Integer, OffsetCoverage> partitions = new HashMap<>(current);
    List<CoverageAdvance> accepted = new ArrayList<>();
    for (CoverageAdvance advance : advances) {
      Optional<OffsetCoverage> now = Optional.ofNullable(partitions.get(advance.partition()));
      // Retention may have moved the start meanwhile, which is no conflict.
      long start = now.map(OffsetCoverage::start).orElse(0L);
      if (advance.before().map(before -> before.withoutOffsetsBelow(start)).equals(now)) {
        partitions.put(advance.partition(), advance.after().withoutOffsetsBelow(start));
        accepted.add(advance);
      }
    }
    return new CommitPlan(accepted, partitions);
  }

  Optional<SnapshotChange> change() {
    List<DataFile> files = accepted.stream().flatMap(advance -> advance.files().stream()).toList();
    return accepted.stream()
        .map(CoverageAdvance::begun)
        .min(Comparator.naturalOrder())
        .map(
            begun ->
                new SnapshotChange(
                    coverage,
                    files,
                    begun,
                    table -> {
                      AppendFiles append = table.newAppend();
                      files.forEach(append::appendFile);
                      return append;
                    }));
  }
}
