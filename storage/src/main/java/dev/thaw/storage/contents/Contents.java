package dev.thaw.storage.contents;

import dev.thaw.storage.index.FilePart;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.layout.TopicIdentity;
import dev.thaw.storage.progress.Coverage;
import dev.thaw.storage.runs.TableFiles;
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
 * @param parts a partition's files
 */
public record Contents(
    Optional<TopicIdentity> identity,
    boolean preferred,
    Map<Integer, Coverage> coverage,
    IntFunction<List<FilePart>> parts,
    TableFiles files,
    Profile profile) {
  /** Coverage that knows of no holes: between two rows, what is missing counts as a gap. */
  public static Coverage covering(Range offsets) {
    return new Coverage(
        offsets.from(), offsets.to(), Coverage.NO_EPOCH, offsets.to(), List.of(), List.of());
  }
}
