package dev.thaw.storage.failure;


import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a trouble that clients run into again and again, once in a while. */
public final class ThrottledLog {
  private final Logger log;
  private final Map<Object, Boolean> recent =
      Caffeine.newBuilder()
          .maximumSize(1024)
          .expireAfterWrite(Duration.ofSeconds(30))
          .<Object, Boolean>build()
          .asMap();

  public ThrottledLog(Class<?> owner) {
    this.log = LoggerFactory.getLogger(owner);
  }

  /** Says nothing if the same {@code subject} came up in the last half minute. */
  public void warn(Object subject, String format, Object... arguments) {
    if (recent.putIfAbsent(subject, true) == null) {
      log.warn(format, arguments);
    }
  }
}
