package dev.thaw.proxy.route.served;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.record.Range;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;

/** Logs and counts the errors, holes and refusals that clients would handle silently. */
public final class IncidentLog {
  private final ThrottledLog log = new ThrottledLog(IncidentLog.class);
  private final MeterRegistry meters;

  public IncidentLog(MeterRegistry meters) {
    this.meters = meters;
  }

  public void coldError(String topic, int partition, Throwable failure) {
    meters.counter("thaw.cold.errors", "topic", topic).increment();
    String cause = ErrorCauses.describe(failure);
    log.warn(
        List.of(topic, cause),
        "Cannot serve the history of {} partition {}, so clients will retry: {}",
        topic,
        partition,
        cause);
  }

  public void holeSkipped(String topic, int partition, Range hole) {
    meters.counter("thaw.holes.skipped", "topic", topic).increment();
    log.warn(
        List.of(topic, partition, hole),
        "A consumer skips a hole in {} partition {}: offsets {} are in neither Kafka nor Iceberg",
        topic,
        partition,
        hole);
  }

  public void deleteRefused(String topic) {
    log.warn(
        topic,
        "Refused DeleteRecords on {}: its history would stay readable. Set `delete-records:"
            + " hot-only` on the topic to allow it",
        topic);
  }

  public void produceRefused(String topic) {
    log.warn(
        List.of(topic), "Refused records for {}: it is a table topic, which is read-only", topic);
  }
}
