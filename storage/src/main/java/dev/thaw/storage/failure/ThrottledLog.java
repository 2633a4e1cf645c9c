package dev.thaw.storage.failure;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Logs a recurring problem when it begins, and then at most once in each interval. */
public final class ThrottledLog {
  private final Logger log;
  private final Map<Object, Boolean> recent;

  /** Repeats a line after half a minute. */
  public ThrottledLog(Class<?> owner) {
    this(owner, Duration.ofSeconds(30));
  }

  public ThrottledLog(Class<?> owner, Duration interval) {
    this.log = LoggerFactory.getLogger(owner);
    this.recent =
        Caffeine.newBuilder()
            .maximumSize(1024)
            .expireAfterWrite(interval)
            .<Object, Boolean>build()
            .asMap();
  }

  public void warn(Object subject, String format, Object... arguments) {
    log(Level.WARN, subject, format, arguments);
  }

  /** Logs nothing if an equal {@code subject} was logged within the interval. */
  public void log(Level level, Object subject, String format, Object... arguments) {
    if (recent.putIfAbsent(subject, true) == null) {
      log.atLevel(level).log(format, arguments);
    }
  }
}
