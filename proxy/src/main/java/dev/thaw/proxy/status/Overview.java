package dev.thaw.proxy.status;

import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.inspect.TopicStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The served topics at one moment.
 *
 * @param trouble why the topics could not be listed
 */
record Overview(Instant taken, List<Topic> topics, Optional<String> trouble) {
  /**
   * One topic.
   *
   * @param rates the bytes a second that each partition replayed since the overview before
   */
  record Topic(ServedTopic served, TopicStatus status, Map<Integer, Double> rates) {
    /** The offset below which Iceberg answers. */
    long watermark(TopicStatus.Partition partition) {
      long archiveEnd = partition.cold().map(Range::to).orElse(0L);
      return served.isTableTopic()
              || served.policy().watermark() == ServedTopic.Watermark.ARCHIVE_END
          ? Math.max(archiveEnd, partition.hot().from())
          : partition.hot().from();
    }

    double rate(TopicStatus.Partition partition) {
      return rates.getOrDefault(partition.partition(), 0.0);
    }
  }
}
