package dev.thaw.app.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.sql.scratch.ScratchFolder;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes scratch files and spill files, which hold copies of rows, in time for {@code
 * erase-within}. It runs with SQL off too, since the process that wrote a file may never return.
 */
final class TempFileSweeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TempFileSweeper.class);
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration MAX_PAUSE = Duration.ofMinutes(5);
  private static final int SWEEPS_IN_LIFETIME = 8;

  private final LiveConfig live;
  private final ScratchFolder scratch;

  /** There are two threads, so that stalled storage does not delay the removal of spill files. */
  private final ScheduledExecutorService timer =
      Executors.newScheduledThreadPool(2, new DaemonThreads("thaw-sweep"));

  // Only the sweeping of scratch files uses these.
  private Instant swept = Instant.MIN;
  private Duration shortestSeen;
  private boolean failing;

  TempFileSweeper(LiveConfig live, ReplayService replay) {
    this.live = live;
    this.scratch = SqlViews.sharedScratch(live.get());
    this.shortestSeen = scratch.lifetime();
    timer.scheduleWithFixedDelay(this::sweepIfDue, 0, TICK.toMillis(), MILLISECONDS);
    timer.scheduleWithFixedDelay(
        () -> replay.dropSpilled(eraseWithin().dividedBy(2)), 0, TICK.toMillis(), MILLISECONDS);
  }

  @Override
  public void close() {
    timer.shutdownNow();
    scratch.close();
  }

  /** The config can shorten the pause at any time, and so can files that another config wrote. */
  private void sweepIfDue() {
    Duration pause =
        Collections.min(
            List.of(
                MAX_PAUSE,
                shortestSeen.dividedBy(SWEEPS_IN_LIFETIME),
                scratch.erasingWithin(eraseWithin()).lifetime().dividedBy(SWEEPS_IN_LIFETIME)));
    if (Instant.now().isBefore(swept.plus(pause))) {
      return;
    }
    swept = Instant.now();
    try {
      shortestSeen = scratch.sweep();
      failing = false;
    } catch (RuntimeException e) {
      if (!failing && !timer.isShutdown()) {
        LOG.warn(
            "Cannot remove old scratch files, and will try again: {}", ErrorCauses.describe(e));
      }
      failing = true;
    }
  }

  private Duration eraseWithin() {
    return live.get().topics().shortestEraseWithin();
  }
}
