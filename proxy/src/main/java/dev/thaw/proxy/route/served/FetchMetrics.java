package dev.thaw.proxy.route.served;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;

/** Counts the bytes and times of fetches, hot and cold. */
public final class FetchMetrics {
  private static final Duration[] BUCKETS =
      LongStream.of(1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private final MeterRegistry meters;
  private final Map<TopicPartition, Long> replayed = new ConcurrentHashMap<>();
  private final Counter hotBytes;
  private final Timer hotFetches;
  private final Timer coldFetches;

  public FetchMetrics(MeterRegistry meters) {
    this.meters = meters;
    this.hotBytes = meters.counter("thaw.hot.bytes");
    this.hotFetches = timer(meters, "hot");
    this.coldFetches = timer(meters, "cold");
  }

  public void hotBytes(int bytes) {
    hotBytes.increment(bytes);
  }

  public void coldBytes(String topic, int partition, int bytes) {
    meters.counter("thaw.cold.bytes", "topic", topic).increment(bytes);
    replayed.merge(new TopicPartition(topic, partition), (long) bytes, Long::sum);
  }

  /** Returns the bytes that each partition has replayed since the last call. */
  public Map<TopicPartition, Long> takeColdBytes() {
    Map<TopicPartition, Long> taken = new HashMap<>(replayed);
    taken.replaceAll((partition, seen) -> requireNonNullElse(replayed.remove(partition), 0L));
    return taken;
  }

  /** Records a fetch that began at this {@link System#nanoTime}. */
  public void fetched(boolean cold, long began) {
    (cold ? coldFetches : hotFetches).record(System.nanoTime() - began, NANOSECONDS);
  }

  private static Timer timer(MeterRegistry meters, String tier) {
    return Timer.builder("thaw.fetch")
        .tag("tier", tier)
        .serviceLevelObjectives(BUCKETS)
        .register(meters);
  }
}
