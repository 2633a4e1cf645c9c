package dev.thaw.app.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxy;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.failure.ErrorCauses;
import java.time.temporal.ChronoUnit;

/** The log's format. Stack traces appear only at the debug level. */
public final class LogLine extends LayoutBase<ILoggingEvent> {
  @Override
  public String doLayout(ILoggingEvent event) {
    StringBuilder line = new StringBuilder();
    line.append(
        "%s %-5s ".formatted(event.getInstant().truncatedTo(ChronoUnit.SECONDS), event.getLevel()));
    line.append(SafeText.of(String.valueOf(event.getFormattedMessage())));
    if (event.getThrowableProxy() instanceof ThrowableProxy failure) {
      line.append(": ").append(SafeText.of(ErrorCauses.describe(failure.getThrowable())));
      if (!event.getLevel().isGreaterOrEqual(Level.INFO)) {
        ThrowableProxyUtil.asString(failure)
            .lines()
            .forEach(frame -> line.append("\n  ").append(SafeText.of(frame.strip())));
      }
    }
    return line.append('\n').toString();
  }
}
