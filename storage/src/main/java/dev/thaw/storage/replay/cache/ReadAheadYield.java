package dev.thaw.storage.replay.cache;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Makes read-ahead give up its core between chunks. On a busy machine, Linux queues a waking thread
 * behind the decoder, and the fetch that this thread serves then waits for a whole load.
 */
final class ReadAheadYield {
  /** For this long after it kept a reader waiting, read-ahead keeps its core to catch up. */
  static final Duration HURRY = Duration.ofMillis(50);

  private final LongSupplier nanoClock;
  private final Runnable giveUpCore;
  private volatile long hurryUntil;

  @SuppressWarnings("ThreadPriorityCheck") // Only speed rests on the hint.
  ReadAheadYield() {
    this(System::nanoTime, Thread::yield);
  }

  ReadAheadYield(LongSupplier nanoClock, Runnable giveUpCore) {
    this.nanoClock = nanoClock;
    this.giveUpCore = giveUpCore;
    this.hurryUntil = nanoClock.getAsLong();
  }

  void readerWaits() {
    hurryUntil = nanoClock.getAsLong() + HURRY.toNanos();
  }

  void giveWay() {
    if (nanoClock.getAsLong() - hurryUntil >= 0) {
      giveUpCore.run();
    }
  }
}
