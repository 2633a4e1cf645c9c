package dev.thaw.storage.archive.commit;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.progress.ProgressFormat;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * Before a hole is accepted, looks for a commit that has its records: one that a rollback undid
 * while Kafka was being trimmed, or one that a catalog restored from a backup has forgotten.
 */
public final class LostCommits {
  private LostCommits() {}

  /** {@code logStarts} must have been read before the table's last refresh. */
  public static void requireNone(ArchiveTable table, ArchiveProgress progress, long[] logStarts) {
    List<Integer> behind = behind(progress, logStarts);
    if (behind.isEmpty() || MissingRowsPolicy.of(table.iceberg()) == MissingRowsPolicy.ACCEPT) {
      return;
    }
    Predicate<Map<String, String>> closesAHole =
        stored -> {
          Map<Integer, OffsetCoverage> then = ProgressFormat.read(stored);
          for (int partition : behind) {
            long end = progress.end(partition);
            Range hole = new Range(end, table.topic().isDeleted() ? end + 1 : logStarts[partition]);
            if (hasAll(then.getOrDefault(partition, OffsetCoverage.startingAt(0)), hole)) {
              return true;
            }
          }
          return false;
        };
    Optional<String> wayOut = inSnapshots(table, closesAHole).or(() -> inFiles(table, closesAHole));
    if (wayOut.isPresent()) {
      throw new UnusableTableException(
          "table %s has lost a commit whose records Kafka no longer has. %s, or set the table property %s to `accept` to record a hole"
              .formatted(table.iceberg().name(), wayOut.get(), MissingRowsPolicy.PROPERTY));
    }
  }

  private static Optional<String> inSnapshots(
      ArchiveTable table, Predicate<Map<String, String>> test) {
    return table.metadata().snapshots().stream()
        .filter(
            snapshot -> ProgressFormat.isIn(snapshot.summary()) && test.test(snapshot.summary()))
        .max(Comparator.comparingLong(Snapshot::sequenceNumber))
        .map(snapshot -> "Make snapshot %d current again".formatted(snapshot.snapshotId()));
  }

  private static Optional<String> inFiles(ArchiveTable table, Predicate<Map<String, String>> test) {
    TableMetadata current = table.metadata();
    Predicate<TableMetadata> isWanted =
        other -> other.uuid().equals(current.uuid()) && test.test(other.properties());
    return MetadataFiles.newest(table.iceberg(), MetadataFiles.version(current), isWanted)
        .map("Was the catalog restored from a backup? Register %s as the table"::formatted);
  }

  /** The partitions whose log starts beyond their archive end. */
  public static List<Integer> behind(ArchiveProgress progress, long[] logStarts) {
    return IntStream.range(0, logStarts.length)
        .filter(partition -> progress.end(partition) < logStarts[partition])
        .boxed()
        .toList();
  }

  /** A failed attempt to record this hole also ends beyond it, but lacks its records. */
  private static boolean hasAll(OffsetCoverage coverage, Range missing) {
    return coverage.end() >= missing.to()
        && coverage
            .nextHoleOrUnverified(missing.from())
            .filter(hole -> hole.from() < missing.to())
            .isEmpty();
  }
}
