package dev.thaw.storage.archive.trim;

import static java.util.stream.Collectors.toSet;

import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * A consumer, Streams or share group, running or stopped.
 *
 * @param topics those that its members are given, and those on which it has committed offsets
 */
public record ReadingGroup(Set<String> topics, Map<TopicPartition, Long> offsets) {
  public static ReadingGroup of(Stream<String> assigned, Map<TopicPartition, Long> offsets) {
    return new ReadingGroup(
        Stream.concat(assigned, offsets.keySet().stream().map(TopicPartition::topic))
            .collect(toSet()),
        offsets);
  }

  /** The first offset that it still needs. Where it has committed nothing, it may need them all. */
  long needs(TopicPartition partition) {
    return offsets.getOrDefault(partition, 0L);
  }
}
