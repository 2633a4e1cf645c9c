package dev.thaw.perf.rig;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;

/**
 * A JVM goes on compiling and collecting after its work, which the next figure must not pay for.
 */
public final class IdleWait {
  private static final Duration STEP = Duration.ofMillis(100);
  private static final int MAX_STEPS = 30;

  /** One tick of the kernel's clock, and not two. */
  private static final double IDLE_SECONDS = 0.015;

  private IdleWait() {}

  /** Waits until a process has next to nothing to do, or for three seconds. */
  public static void await(DoubleSupplier cpuSeconds) {
    for (int step = 0; step < MAX_STEPS; step++) {
      double before = cpuSeconds.getAsDouble();
      LockSupport.parkNanos(STEP.toNanos());
      if (cpuSeconds.getAsDouble() - before < IDLE_SECONDS) {
        return;
      }
    }
  }
}
