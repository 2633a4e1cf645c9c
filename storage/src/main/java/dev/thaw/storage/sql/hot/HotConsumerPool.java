package dev.thaw.storage.sql.hot;

import dev.thaw.storage.kafka.ReaderPool;
import dev.thaw.storage.kafka.TopicReader;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.errors.InterruptException;

/** Lends a few Kafka consumers at a time, which bounds the memory of all loads together. */
public final class HotConsumerPool implements AutoCloseable {
  private static final int MAX_CONSUMERS = 4;

  private final Semaphore permits = new Semaphore(MAX_CONSUMERS, true);
  private final ReaderPool pool;

  public HotConsumerPool(Map<String, Object> clientProperties) {
    pool = new ReaderPool(() -> new TopicReader(clientProperties));
  }

  /** Returns whether every sink is done. If not, an offset has left the log meanwhile. */
  boolean copy(String topic, List<? extends TopicReader.Sink> sinks) {
    return with(
        reader -> {
          reader.readInto(topic, sinks, () -> true);
          return sinks.stream().allMatch(TopicReader.Sink::isDone);
        });
  }

  /** Returns the partitions whose log no longer has the given position. */
  public Set<Integer> truncated(String topic, Map<Integer, OffsetAndMetadata> positions) {
    return positions.values().stream().allMatch(position -> position.leaderEpoch().isEmpty())
        ? Set.of()
        : with(reader -> reader.truncated(topic, positions));
  }

  @Override
  public void close() {
    pool.close();
  }

  public <T> T with(Function<TopicReader, T> work) {
    try {
      permits.acquire();
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
    try {
      return pool.with(work);
    } finally {
      permits.release();
    }
  }
}
