package dev.thaw.storage.replay.load;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TopicIdentity;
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
 * @param filesOf lists a partition's files
 */
public record TopicContents(
    Optional<TopicIdentity> identity,
    boolean preferred,
    Map<Integer, OffsetCoverage> coverage,
    IntFunction<List<PartitionFile>> filesOf,
    TableFiles files,
    ReplayFidelity fidelity) {}
