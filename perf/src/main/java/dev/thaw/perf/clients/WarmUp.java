package dev.thaw.perf.clients;

import dev.thaw.perf.rig.FilledTopic;

/** Reads until the JIT compilers of client and server have done their work. */
public final class WarmUp {
  private static final int READS = 3;

  /** Code that runs once for each fetch is fully compiled only after some 15,000 of them. */
  private static final int SMALL_FETCH = 70_000;

  /** A new Thaw's compiler is still busy until it has served about this much. */
  private static final int MEGABYTES_TO_SETTLE = 5000;

  private static final int MAX_REPLAYS = 10;

  private WarmUp() {}

  /** For a Thaw that has just started, and for its peer alike. */
  public static void untilSettled(String bootstrap, FilledTopic filled) {
    double replays = Math.min(MAX_REPLAYS, MEGABYTES_TO_SETTLE / filled.workload().megabytes());
    for (int i = 0; i < replays; i++) {
      JavaReplay.speed(bootstrap, filled);
    }
  }

  public static void of(String bootstrap, FilledTopic filled) {
    for (int i = 0; i < READS; i++) {
      BareReplay.speed(bootstrap, filled, SMALL_FETCH);
      JavaReplay.speed(bootstrap, filled);
    }
  }
}
