package dev.thaw.storage.replay.load;

import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.plan.TableFiles;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.index.StoredSize;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * One topic's records in one table.
 *
 * @param identity the topic that Thaw archived into the table. Absent where the config alone ties
 *     the two.
 * @param preferred whether the table asks to be read in place of the broker, where both have an
 *     offset
 * @param producerCodec what the archiver last saw the producers use
 * @param filesOf lists a partition's files
 * @param stored adds up an archive's files, and gives nothing for any other table
 */
public record TopicContents(
    Optional<TopicIdentity> identity,
    boolean preferred,
    Optional<BatchCodec> producerCodec,
    Map<Integer, OffsetCoverage> coverage,
    IntFunction<List<PartitionFile>> filesOf,
    TableFiles files,
    ReplayFidelity fidelity,
    Supplier<Optional<StoredSize>> stored) {}
