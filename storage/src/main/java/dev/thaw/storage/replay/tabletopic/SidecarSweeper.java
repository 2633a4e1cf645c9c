package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.tabletopic.sidecar.SidecarFolder;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the sidecars that a ledger no longer names, and those of commits that lost or were cut
 * off. It goes by an entry that is some minutes old, which other replicas may have served until
 * then. It is thread-safe.
 */
final class SidecarSweeper {
  private static final Logger LOG = LoggerFactory.getLogger(SidecarSweeper.class);
  private static final Duration GRACE = Duration.ofMinutes(5);

  private record State(LedgerEntry entry, SidecarFolder sidecars) {
    long generation() {
      return sidecars.generation();
    }
  }

  private final ScheduledExecutorService background;
  private @Nullable State latest;
  private boolean isScheduled;
  private long sweptAt = LedgerEntry.NONE;

  SidecarSweeper(ScheduledExecutorService background) {
    this.background = background;
  }

  /** Call it with each entry that the ledger has, and the sidecars as of that entry. */
  synchronized void follow(LedgerEntry entry, SidecarFolder sidecars) {
    if (entry.terms().kind().followsRows()) {
      latest = new State(entry, sidecars);
      schedule();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A sweep logs its own failure.
  private synchronized void schedule() {
    State state = requireNonNull(latest);
    if (!isScheduled && state.generation() != sweptAt && !background.isShutdown()) {
      isScheduled = true;
      background.schedule(() -> sweep(state), GRACE.toMillis(), MILLISECONDS);
    }
  }

  private void sweep(State state) {
    try {
      if (!wasRolledBack(state)) {
        state.sidecars.deleteAllBut(
            state.entry.files().stream()
                .flatMap(file -> Stream.of(file.id(), file.deletedId()))
                .collect(toSet()));
      }
    } catch (RuntimeException e) {
      LOG.warn(
          "Cannot delete a ledger's old sidecars, and will try again after its next commit: {}",
          ErrorCauses.describe(e));
    }
    synchronized (this) {
      isScheduled = false;
      sweptAt = state.generation();
      schedule();
    }
  }

  private synchronized boolean wasRolledBack(State state) {
    return requireNonNull(latest).generation() < state.generation();
  }
}
