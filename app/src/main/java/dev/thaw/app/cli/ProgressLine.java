package dev.thaw.app.cli;

import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Shows progress on stderr: one redrawn line on a terminal, or an occasional line in a log. */
public final class ProgressLine {
  // From Java 22 on there is always a console, and a redrawn line merely looks untidy in a log.
  @SuppressWarnings("SystemConsoleNull")
  private final boolean terminal = System.console() != null;

  private final long intervalNanos = Duration.ofMillis(terminal ? 100 : 3000).toNanos();

  /** When each running task began, or was last shown. */
  private final Map<String, Long> since = new HashMap<>();

  private boolean drawn;

  /** Work that ends quickly shows nothing. */
  public synchronized void show(String what, long done, long total) {
    long now = System.nanoTime();
    if (done >= total) {
      since.remove(what);
      clear();
    } else if (now - since.computeIfAbsent(what, key -> now) >= intervalNanos) {
      since.put(what, now);
      String line =
          String.format(
              Locale.ROOT,
              "%s: %,d of %,d (%d%%)",
              what,
              done,
              total,
              Math.round(100.0 * done / total));
      // The cursor goes back to the start, so that a log line writes over it.
      System.err.print(terminal ? "\033[K" + line + "\r" : line + "\n");
      drawn = terminal;
    }
  }

  public synchronized void clear() {
    if (drawn) {
      System.err.print("\033[K");
      drawn = false;
    }
  }
}
