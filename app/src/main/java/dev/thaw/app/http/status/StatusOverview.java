package dev.thaw.app.http.status;

import dev.thaw.storage.inspect.TopicStatus;
import dev.thaw.storage.record.Range;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The topics with history at one moment.
 *
 * @param failure why the topics could not be listed
 */
record StatusOverview(Instant taken, List<Topic> topics, Optional<String> failure) {
  /**
   * One topic.
   *
   * @param prefersArchive whether Iceberg also answers for offsets that Kafka still has
   * @param rates the bytes a second that each partition replayed since the overview before
   */
  record Topic(TopicStatus status, boolean prefersArchive, Map<Integer, Double> rates) {
    static Topic ofFault(TopicStatus status) {
      return new Topic(status, false, Map.of());
    }

    /** Returns the offset below which Iceberg answers. */
    long watermark(TopicStatus.Partition partition) {
      long archiveEnd = partition.cold().map(Range::to).orElse(0L);
      return prefersArchive ? Math.max(archiveEnd, partition.hot().from()) : partition.hot().from();
    }

    double rate(TopicStatus.Partition partition) {
      return rates.getOrDefault(partition.partition(), 0.0);
    }
  }
}
