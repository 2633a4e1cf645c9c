package dev.thaw.proxy.status;

import dev.thaw.storage.inspect.TopicStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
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

  void show(Overview overview) {
    List<TopicStatus> topics = overview.topics().stream().map(Overview.Topic::status).toList();
    List<TopicStatus> known = topics.stream().filter(topic -> topic.fault().isEmpty()).toList();
    show(faults, topics, topic -> topic.fault().isPresent() ? 1 : 0);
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
