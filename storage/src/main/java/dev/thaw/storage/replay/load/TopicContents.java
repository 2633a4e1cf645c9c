package dev.thaw.storage.replay.load;

import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.filter.SourceTable;
import dev.thaw.storage.replay.plan.RecordSource;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.index.StoredSize;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.plan.TablePlan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * One topic's records in one table.
 *
 * @param identity the topic that Thaw archived into the table. Absent where the config alone ties
 *     the two.
 * @param preferred whether the table asks to be read in place of the broker, where both have an
 *     offset
 * @param producerCodec what the archiver last saw the producers use
 * @param filesOf lists a partition's files, and may block
 * @param planned finds the files of an offset without listing all. A table topic has none.
 * @param stored the size of an archive, and nothing for any other table
 */
public record TopicContents(
    Optional<TopicIdentity> identity,
    boolean preferred,
    Optional<BatchCodec> producerCodec,
    Map<Integer, OffsetCoverage> coverage,
    IntFunction<List<PartitionFile>> filesOf,
    Optional<Planned> planned,
    TableFiles files,
    ReplayFidelity fidelity,
    Optional<StoredSize> stored,
    SourceTable table) {
  /** {@code source} names how the rows of every file become records. */
  public record Planned(TablePlan plan, RecordSource.Key source) {}

  /** Returns the offset below which it is not known whether the partition has any rows. */
  public long unprovenBelow(int partition) {
    return planned
        .map(found -> found.plan.edges().unprovenBelow().get(partition))
        .orElse(Long.MIN_VALUE);
  }

  /** Returns the offset from which it is not known yet whether the partition has any more rows. */
  public long unprovenFrom(int partition) {
    return planned
        .map(found -> found.plan.edges().unprovenFrom().get(partition))
        .orElse(Long.MAX_VALUE);
  }
}
