package dev.thaw.app.http.status;

import dev.thaw.storage.inspect.TopicStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** The overview as metrics: by topic, since a series for each partition is too many. */
final class StatusGauges {
  private final MultiGauge lag;
  private final MultiGauge holes;
  private final MultiGauge faults;

  StatusGauges(MeterRegistry meters, Supplier<Instant> taken) {
    this.lag = MultiGauge.builder("thaw.archive.lag.offsets").register(meters);
    this.holes = MultiGauge.builder("thaw.hole.offsets").register(meters);
    this.faults = MultiGauge.builder("thaw.topic.fault").register(meters);
    Gauge.builder("thaw.status.age", () -> Duration.between(taken.get(), Instant.now()).toSeconds())
        .baseUnit("seconds")
        .register(meters);
  }

  /**
   * No gauge outlives what it was measured from. While Kafka cannot be asked, every topic has a
   * fault.
   *
   * @param stopped the topics on which something has stopped in this process
   * @param isCurrent false if a newer overview is overdue, which leaves only the faults
   */
  synchronized void show(StatusOverview overview, Set<String> stopped, boolean isCurrent) {
    List<TopicStatus> topics =
        overview.topics().stream().map(StatusOverview.Topic::status).toList();
    List<TopicStatus> known =
        topics.stream()
            .filter(topic -> isCurrent && overview.trouble().isEmpty() && topic.fault().isEmpty())
            .toList();
    Map<String, Integer> hasFault = new HashMap<>();
    known.forEach(topic -> hasFault.put(topic.topic(), 0));
    topics.stream()
        .filter(topic -> overview.trouble().isPresent() || topic.fault().isPresent())
        .forEach(topic -> hasFault.put(topic.topic(), 1));
    stopped.forEach(topic -> hasFault.put(topic, 1));
    faults.register(
        hasFault.entrySet().stream()
            .<MultiGauge.Row<?>>map(
                topic -> MultiGauge.Row.of(Tags.of("topic", topic.getKey()), topic.getValue()))
            .toList(),
        true);
    show(
        lag,
        known,
        topic -> topic.partitions().stream().mapToLong(TopicStatus.Partition::lag).sum());
    show(
        holes,
        known,
        topic -> topic.partitions().stream().mapToLong(TopicStatus.Partition::holeOffsets).sum());
  }

  private static void show(
      MultiGauge gauge, List<TopicStatus> topics, ToLongFunction<TopicStatus> value) {
    gauge.register(
        topics.stream()
            .<MultiGauge.Row<?>>map(
                topic ->
                    MultiGauge.Row.of(Tags.of("topic", topic.topic()), value.applyAsLong(topic)))
            .toList(),
        true);
  }
}
