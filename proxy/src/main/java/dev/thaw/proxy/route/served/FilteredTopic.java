package dev.thaw.proxy.route.served;

import dev.thaw.storage.failure.WrongFilterException;
import dev.thaw.storage.kafka.CleanupPolicy;
import dev.thaw.storage.replay.settings.FilterSettings;
import java.util.Optional;

/**
 * A topic that has some of the records of another, at the same offsets. Kafka has only a stand-in
 * for it. A table topic with {@code where} is its own source.
 *
 * @param source absent if the source has no table
 */
public record FilteredTopic(
    FilterSettings filter,
    Optional<ServedTopic> source,
    ServedTopic.Compression compression,
    ServedTopic.Earliest earliest) {
  public String name() {
    return filter.topic();
  }

  /** Returns the source as this topic reads it. */
  public Optional<ServedTopic> sourceWith(ServedTopic.Watermark watermark) {
    return source.map(
        topic ->
            new ServedTopic(
                topic.source(),
                topic.earlier(),
                topic.named(),
                new ServedTopic.Policy(
                    watermark,
                    topic.policy().onHole(),
                    topic.policy().deleteRecords(),
                    earliest,
                    compression)));
  }

  /**
   * Throws if a consumer could keep a value that the source has replaced or deleted. A tombstone
   * for each record that does not match would prevent that, but would show its key.
   */
  public void requireSafeUnder(Optional<CleanupPolicy> cleanup) {
    if (filter.keepsKeysWhole()) {
      return;
    } else if (cleanup.isEmpty()) {
      throw new IllegalStateException(
          "Thaw cannot tell whether %s is compacted. Its own user needs DESCRIBE_CONFIGS on it"
              .formatted(filter.source()));
    } else if (cleanup.get().compacts()) {
      throw new WrongFilterException(
          "%s is compacted, and consumers would keep a key that stops matching or is deleted. So `where` may name only kafka_key, kafka_key_decoded and kafka_partition, and `select` must have kafka_key"
              .formatted(filter.source()));
    }
  }
}
