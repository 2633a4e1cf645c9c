package dev.thaw.storage.archive.copy;

import static java.util.stream.Collectors.groupingBy;

import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.kafka.PartitionNotice;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Logs a topic's problems when they begin, and every ten minutes while they last. */
public final class ProblemLog {
  private static final Logger LOG = LoggerFactory.getLogger(ProblemLog.class);
  private final String topic;
  private final ThrottledLog log = new ThrottledLog(ProblemLog.class, Duration.ofMinutes(10));

  public ProblemLog(String topic) {
    this.topic = topic;
  }

  /** Logs one line for each kind, since a thousand partitions may share a cause. */
  public void report(List<PartitionNotice> notices) {
    for (List<PartitionNotice> all :
        notices.stream().collect(groupingBy(PartitionNotice::kind)).values()) {
      PartitionNotice first = all.get(0);
      Level level = first.kind().isFault() ? Level.ERROR : Level.WARN;
      String more =
          all.size() == 1 ? "" : ". `thaw status` has %d more like it".formatted(all.size() - 1);
      log.log(level, subject(first.message()), "{}: {}{}", topic, first, more);
    }
  }

  public void warn(String message) {
    log.warn(subject(message), "{}: {}", topic, message);
  }

  public void failed(ArchiverActivity activity, Throwable failure) {
    failed(activity.name().charAt(0) + activity.toString().substring(1), failure);
  }

  public void failed(String activity, Throwable failure) {
    LOG.debug("{} of {} failed", activity, topic, failure);
    String cause = ErrorCauses.describe(failure);
    String format = "{} of {} failed, and will be tried again: {}";
    log.log(Level.ERROR, subject(activity + cause), format, activity, topic, cause);
  }

  /** Leaves out offsets and file names, which differ each time the same problem occurs. */
  private static String subject(String message) {
    return message.replaceAll("[\\da-f-]{8,}|\\d+", "");
  }
}
