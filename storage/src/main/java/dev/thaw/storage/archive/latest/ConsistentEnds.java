package dev.thaw.storage.archive.latest;

import dev.thaw.storage.latest.LatestState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Chooses how far a round goes: to the ends that all partitions had in Kafka at one moment, once
 * the archive has reached those. The archive's own ends may be minutes apart in time. A round up to
 * them could apply a key's tombstone, and the next the older value from another partition.
 */
final class ConsistentEnds {
  private static final int MAX_MOMENTS = 64;

  /** The oldest comes first. It stays until it is reached, however far the archive is behind. */
  private final Deque<List<Long>> moments = new ArrayDeque<>();

  /** Notes Kafka's ends of now, and returns the newest that the archive has reached. */
  Optional<List<Long>> next(List<Long> kafka, List<Long> archive) {
    if (kafka.size() == 1) {
      return Optional.of(archive);
    }
    if (moments.size() == MAX_MOMENTS) {
      moments.removeLast();
    }
    if (!kafka.equals(moments.peekLast())) {
      moments.addLast(kafka);
    }
    Optional<List<Long>> reached =
        moments.stream().filter(moment -> reaches(archive, moment)).reduce((older, newer) -> newer);
    while (reached.isPresent() && !reached.get().equals(moments.getFirst())) {
      moments.removeFirst();
    }
    return reached;
  }

  static boolean reaches(List<Long> ends, List<Long> wanted) {
    return IntStream.range(0, wanted.size())
        .allMatch(p -> LatestState.at(ends, p) >= wanted.get(p));
  }
}
