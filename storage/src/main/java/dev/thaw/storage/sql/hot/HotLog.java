package dev.thaw.storage.sql.hot;

import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.record.Range;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A topic's log bounds, as one load found them.
 *
 * @param ranges by partition, from the log start to the last stable offset
 */
public record HotLog(KafkaTopic topic, List<Range> ranges) {
  /** Reads the ends before the starts, so that no trim below those ends goes unseen. */
  public static HotLog of(KafkaTopic topic) {
    long[] ends = topic.lastStableOffsets();
    long[] starts = topic.logStarts();
    IntFunction<Range> range = i -> new Range(starts[i], Math.max(starts[i], ends[i]));
    return new HotLog(topic, IntStream.range(0, ends.length).mapToObj(range).toList());
  }

  public boolean compacts() {
    return topic.cleanupPolicy().compacts();
  }
}
