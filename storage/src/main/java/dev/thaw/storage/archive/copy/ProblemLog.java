package dev.thaw.storage.archive.copy;

import static java.util.stream.Collectors.groupingBy;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.PartitionNotice;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Logs a topic's troubles when they begin, and again now and then while they last. */
public final class ProblemLog {
  private static final Logger LOG = LoggerFactory.getLogger(ProblemLog.class);
  private static final Duration REPEAT = Duration.ofMinutes(10);

  private final String topic;
  private final Map<String, Boolean> recent =
      Caffeine.newBuilder()
          .maximumSize(256)
          .expireAfterWrite(REPEAT)
          .<String, Boolean>build()
          .asMap();

  public ProblemLog(String topic) {
    this.topic = topic;
  }

  /** One line for each kind, since a thousand partitions may share a cause. */
  public void report(List<PartitionNotice> notices) {
    notices.stream()
        .collect(groupingBy(PartitionNotice::kind))
        .forEach(
            (kind, all) -> {
              if (isNew(all.get(0).message())) {
                LOG.atLevel(kind.isFault() ? Level.ERROR : Level.WARN)
                    .log(
                        "{}: {}{}",
                        topic,
                        all.get(0),
                        all.size() == 1
                            ? ""
                            : ". `thaw status` has %d more like it".formatted(all.size() - 1));
              }
            });
  }

  public void warn(String message) {
    if (isNew(message)) {
      LOG.warn("{}: {}", topic, message);
    }
  }

  public void failed(ArchiverActivity work, Throwable failure) {
    failed(work.name().charAt(0) + work.toString().substring(1), failure);
  }

  public void failed(String work, Throwable failure) {
    LOG.debug("{} of {} failed", work, topic, failure);
    String cause = ErrorCauses.describe(failure);
    if (isNew(work + cause)) {
      LOG.error("{} of {} failed, and will be tried again: {}", work, topic, cause);
    }
  }

  /** Offsets and file names differ each time, though the trouble is the same. */
  private boolean isNew(String message) {
    return recent.putIfAbsent(message.replaceAll("[\\da-f-]{8,}|\\d+", ""), true) == null;
  }
}
