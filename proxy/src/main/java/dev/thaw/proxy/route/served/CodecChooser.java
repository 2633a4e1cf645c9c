package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.kafka.CodecProbe;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.threads.DaemonThreads;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.kafka.common.TopicPartition;

/**
 * Chooses the codec of cold batches. By default it is that of the topic's producers, which its
 * consumers decode already. An archive says which that is. For any other table, the last records in
 * Kafka are looked at.
 */
public final class CodecChooser implements AutoCloseable {
  private static final int MAX_QUEUED = 1024;

  private final ThrottledLog log = new ThrottledLog(CodecChooser.class, CodecProbe.GOOD_FOR);
  private final CodecProbe probe;
  private final ExecutorService threads =
      new ThreadPoolExecutor(
          2, 2, 0, SECONDS, new LinkedBlockingQueue<>(MAX_QUEUED), new DaemonThreads("thaw-codec"));
  private final AsyncCache<String, BatchCodec> seen =
      Caffeine.newBuilder().maximumSize(100_000).expireAfterWrite(CodecProbe.GOOD_FOR).buildAsync();

  public CodecChooser(CodecProbe probe) {
    this.probe = probe;
  }

  /** Returns the codec if it takes no look at the log. */
  public Optional<BatchCodec> known(
      ServedTopic topic, ReplaySnapshot snapshot, FetchingClient client) {
    ServedTopic.Compression setting = topic.policy().compression();
    if (setting != ServedTopic.Compression.AUTO) {
      BatchCodec codec = BatchCodec.valueOf(setting.name());
      return Optional.of(
          snapshot.producerCodec().equals(Optional.of(codec))
              ? client.likeProducers(codec)
              : client.unlikeProducers(codec));
    }
    if (client.isLocal()) {
      return Optional.of(BatchCodec.NONE);
    }
    return snapshot
        .producerCodec()
        .or(() -> Optional.ofNullable(seen.synchronous().getIfPresent(topic.name())))
        .map(client::likeProducers);
  }

  /** Returns the codec for records that Thaw has from no table. */
  public static BatchCodec configured(ServedTopic.Compression setting, FetchingClient client) {
    return setting == ServedTopic.Compression.AUTO
        ? BatchCodec.NONE
        : client.unlikeProducers(BatchCodec.valueOf(setting.name()));
  }

  /** Never fails, and waits for a second at most. Every client takes uncompressed batches. */
  public CompletableFuture<BatchCodec> find(
      ServedTopic topic,
      ReplaySnapshot snapshot,
      FetchingClient client,
      int partition,
      LogBounds bounds) {
    Optional<BatchCodec> known = known(topic, snapshot, client);
    Range hot = new Range(bounds.logStart(), bounds.highWatermark());
    if (known.isPresent() || hot.isEmpty()) {
      return completedFuture(known.orElse(BatchCodec.NONE));
    }
    return seen.get(topic.name(), (name, ignored) -> look(new TopicPartition(name, partition), hot))
        .thenApply(client::likeProducers)
        .completeOnTimeout(BatchCodec.NONE, 1, SECONDS);
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private CompletableFuture<BatchCodec> look(TopicPartition partition, Range hot) {
    return completedFuture(partition)
        .thenApplyAsync(same -> probe.of(partition, hot).orElse(BatchCodec.NONE), threads)
        .exceptionally(
            failure -> {
              log.warn(
                  partition.topic(),
                  "Cannot tell how the producers of {} compress, so its history is sent"
                      + " uncompressed. Set its `compression`, or allow Thaw's own user READ on it:"
                      + " {}",
                  partition.topic(),
                  ErrorCauses.describe(failure));
              return BatchCodec.NONE;
            });
  }
}
