package dev.thaw.storage.archive.trim;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.thaw.storage.safety.claims.DeploymentIdentity;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;

/**
 * Looks up the cluster's groups for all topics that want to trim. The topics share rounds, which
 * begin at least a second apart, so the cost does not grow with the number of topics.
 */
public final class GroupLookup {
  private static final Duration PAUSE = Duration.ofSeconds(1);
  private static final Duration MAX_AGE = Duration.ofSeconds(10);

  /** One lookup of all groups. */
  public static final class Round {
    private final CompletableFuture<ClusterGroups> groups = new CompletableFuture<>();
    private volatile boolean hasBegun;
    private volatile long began;
    private volatile long ended;

    public boolean isDone() {
      return groups.isDone();
    }

    /** Whether the round ended too long ago to justify deleting anything. */
    public boolean isStale() {
      return isDone() && System.nanoTime() - ended > MAX_AGE.toNanos();
    }

    /** Blocks until the round has ended. */
    public ClusterGroups groups() {
      return groups.join();
    }

    private void run(Admin admin, String ownMark) {
      began = System.nanoTime();
      hasBegun = true;
      try {
        ClusterGroups found = ClusterGroups.ask(admin, ownMark);
        ended = System.nanoTime();
        groups.complete(found);
      } catch (RuntimeException | Error e) {
        ended = System.nanoTime();
        groups.completeExceptionally(e);
      }
    }
  }

  private final Admin admin;
  private final String ownMark;
  private @Nullable Round last;

  public GroupLookup(Admin admin, DeploymentIdentity deployment) {
    this.admin = admin;
    this.ownMark = "thaw:" + deployment.id();
  }

  /** Marks this deployment's offset commits, so that a group which it has left holds nothing. */
  public String ownMark() {
    return ownMark;
  }

  /** Returns a fresh round that begins after {@code nanos}, a time of {@link System#nanoTime}. */
  public synchronized Round since(long nanos) {
    Round before = last;
    if (before != null && (!before.hasBegun || (before.began - nanos >= 0 && !before.isStale()))) {
      return before;
    }
    Round next = new Round();
    Executor soon =
        CompletableFuture.delayedExecutor(
            before == null ? 0 : before.began + PAUSE.toNanos() - System.nanoTime(),
            NANOSECONDS,
            task -> new DaemonThreads("thaw-groups").newThread(task).start());
    (before == null ? completedFuture(this) : before.groups)
        .whenCompleteAsync((result, failure) -> next.run(admin, ownMark), soon);
    last = next;
    return next;
  }
}
