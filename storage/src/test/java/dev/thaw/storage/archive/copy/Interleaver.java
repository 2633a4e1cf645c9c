package dev.thaw.storage.archive.copy;

import java.util.Optional;
import java.util.concurrent.SynchronousQueue;

/**
 * Runs actors' threads one at a time. Each stops at its next side effect, until it is told to go
 * on.
 */
final class Interleaver {
  enum Fate {
    GO_ON,
    /** The operation fails, or is reported as failed. */
    FAIL,
    /** As by SIGKILL: nothing that the actor tries after this has an effect. */
    DIE
  }

  static final class Killed extends Error {}

  static final class Injected extends RuntimeException {}

  private static final ThreadLocal<Actor> CURRENT = new ThreadLocal<>();

  private final SynchronousQueue<String> stopped = new SynchronousQueue<>();
  private volatile Throwable crash;

  final class Actor {
    private final SynchronousQueue<Fate> fates = new SynchronousQueue<>();
    private boolean dead;
    private volatile boolean ended;
    private String waitingAt;

    Actor(Runnable life) {
      Thread thread =
          new Thread(
              () -> {
                CURRENT.set(this);
                try {
                  life.run();
                } catch (Killed expected) {
                  // Its thread ends here.
                } catch (Throwable e) {
                  crash = e;
                }
                ended = true;
                handOver(stopped, "end");
              });
      thread.setDaemon(true);
      thread.start();
      waitingAt = take(stopped);
    }

    /** Lets it run to its next side effect, and returns the one that it was waiting at. */
    String resume(Fate fate) {
      String was = waitingAt;
      handOver(fates, fate);
      waitingAt = take(stopped);
      if (crash != null) {
        throw new AssertionError("an actor crashed", crash);
      }
      return was;
    }

    boolean hasEnded() {
      return ended;
    }

    private void waitAt(String point) {
      Fate fate = Fate.DIE;
      if (!dead) {
        handOver(stopped, point);
        fate = take(fates);
      }
      dead = fate == Fate.DIE;
      if (dead) {
        throw new Killed();
      }
      if (fate == Fate.FAIL) {
        throw new Injected();
      }
    }
  }

  /** Does nothing on a thread that is no actor's. */
  static void point(String name) {
    Optional.ofNullable(CURRENT.get()).ifPresent(actor -> actor.waitAt(name));
  }

  private static <T> void handOver(SynchronousQueue<T> queue, T value) {
    try {
      queue.put(value);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private static <T> T take(SynchronousQueue<T> queue) {
    try {
      return queue.take();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
