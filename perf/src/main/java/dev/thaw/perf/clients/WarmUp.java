package dev.thaw.perf.clients;

import dev.thaw.perf.rig.FilledTopic;

/** Reads until the JIT compilers of client and server have done their work. */
public final class WarmUp {
  private static final int READS = 3;

  /** Code that runs once for each fetch is fully compiled only after some 15,000 of them. */
  private static final int SMALL_FETCH = 70_000;

  private WarmUp() {}

  public static void of(String bootstrap, FilledTopic filled) {
    for (int i = 0; i < READS; i++) {
      BareReplay.speed(bootstrap, filled, SMALL_FETCH);
      JavaReplay.speed(bootstrap, filled);
    }
  }
}
