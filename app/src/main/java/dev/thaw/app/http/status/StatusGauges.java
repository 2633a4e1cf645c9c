package dev.thaw.app.http.status;

import dev.thaw.storage.inspect.TopicStatus;
import dev.thaw.storage.table.index.StoredSize;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** Shows the overview as metrics by topic, since a series for each partition is too many. */
final class StatusGauges {
  private final MultiGauge lag;
  private final MultiGauge holes;
  private final MultiGauge faults;
  private final MultiGauge bytes;
  private final MultiGauge storedOnce;
  private final MultiGauge keptBytes;
  private final MultiGauge badRows;

  StatusGauges(MeterRegistry meters, Supplier<Instant> taken) {
    this.lag = MultiGauge.builder("thaw.archive.lag.offsets").register(meters);
    this.holes = MultiGauge.builder("thaw.hole.offsets").register(meters);
    this.faults = MultiGauge.builder("thaw.topic.fault").register(meters);
    this.bytes = MultiGauge.builder("thaw.stored").baseUnit("bytes").register(meters);
    this.storedOnce = MultiGauge.builder("thaw.stored.once.rows").register(meters);
    this.keptBytes = MultiGauge.builder("thaw.kept.bytes.rows").register(meters);
    this.badRows = MultiGauge.builder("thaw.changes.bad.rows").register(meters);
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
            .filter(topic -> isCurrent && overview.failure().isEmpty() && topic.fault().isEmpty())
            .toList();
    Map<String, Integer> hasFault = new HashMap<>();
    known.forEach(topic -> hasFault.put(topic.topic(), 0));
    topics.stream()
        .filter(topic -> overview.failure().isPresent() || topic.fault().isPresent())
        .forEach(topic -> hasFault.put(topic.topic(), 1));
    stopped.forEach(topic -> hasFault.put(topic, 1));
    show(faults, hasFault);
    show(lag, sums(known, TopicStatus.Partition::lag));
    show(holes, sums(known, TopicStatus.Partition::holeOffsets));
    show(bytes, sizes(known, size -> true, StoredSize::bytes));
    show(storedOnce, sizes(known, StoredSize::hasForms, StoredSize::storedOnce));
    show(keptBytes, sizes(known, StoredSize::hasForms, StoredSize::keptBytes));
    Map<String, Long> bad = new HashMap<>();
    known.forEach(topic -> topic.badRows().ifPresent(rows -> bad.put(topic.topic(), rows.total())));
    show(badRows, bad);
  }

  private static Map<String, Long> sizes(
      List<TopicStatus> topics, Predicate<StoredSize> applies, ToLongFunction<StoredSize> value) {
    Map<String, Long> sizes = new HashMap<>();
    for (TopicStatus topic : topics) {
      topic
          .stored()
          .filter(applies)
          .ifPresent(size -> sizes.put(topic.topic(), value.applyAsLong(size)));
    }
    return sizes;
  }

  private static Map<String, Long> sums(
      List<TopicStatus> topics, ToLongFunction<TopicStatus.Partition> value) {
    Map<String, Long> sums = new HashMap<>();
    for (TopicStatus topic : topics) {
      sums.put(topic.topic(), topic.partitions().stream().mapToLong(value).sum());
    }
    return sums;
  }

  private static void show(MultiGauge gauge, Map<String, ? extends Number> byTopic) {
    List<MultiGauge.Row<?>> rows = new ArrayList<>();
    byTopic.forEach((topic, value) -> rows.add(MultiGauge.Row.of(Tags.of("topic", topic), value)));
    gauge.register(rows, true);
  }
}
