package dev.thaw.storage.archive.commit;

import dev.thaw.storage.record.OffsetCoverage;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;

/**
 * A change to one partition, valid only while the table still has the coverage it started from.
 *
 * @param before empty for a partition that the table does not know yet
 * @param isTyped whether its rows have typed columns
 * @param undecoded how many of its rows have a kafka_error
 * @param begun when its first file was created
 */
public record CoverageAdvance(
    int partition,
    Optional<OffsetCoverage> before,
    OffsetCoverage after,
    List<DataFile> files,
    boolean isTyped,
    long undecoded,
    Instant begun) {
  public long records() {
    return files.stream().mapToLong(DataFile::recordCount).sum();
  }
}
