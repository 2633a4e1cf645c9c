package dev.thaw.storage.replay.load;

import dev.thaw.storage.table.layout.BoundLayout;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a user should know about a replay.
 *
 * @param exact whether a record is replayed with every byte that it had in Kafka
 * @param losses what the table lacks
 * @param unplaced the rows that are not served, for lack of a partition or an offset. A serving
 *     Thaw counts only those in the files that it read to find where the table starts and ends.
 * @param filesScanned how many files' statistics do not say which offsets they hold
 * @param badRows present for a topic with {@code changes}
 */
public record ReplayFidelity(
    String layout,
    boolean exact,
    List<String> losses,
    List<String> notes,
    long unplaced,
    int filesScanned,
    Optional<BadRows> badRows) {
  public static ReplayFidelity of(
      BoundLayout found,
      RecordShape shape,
      long unplaced,
      int filesScanned,
      List<String> firstNotes) {
    return new ReplayFidelity(
        found.writer(),
        found.isExact(),
        found.losses().stream()
            .filter(lost -> !lost.equals("keys") || shape.key().isEmpty())
            .toList(),
        Stream.concat(firstNotes.stream(), shape.notes().stream()).toList(),
        unplaced,
        filesScanned,
        Optional.empty());
  }
}
