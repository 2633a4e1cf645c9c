package dev.thaw.storage.archive.maintain;

import java.util.List;

/** Runs steps that do not depend on each other. */
final class IndependentSteps {
  private IndependentSteps() {}

  /** A failure stops no later step. The first is thrown at the end. */
  static void runAll(List<Runnable> steps) {
    RuntimeException first = null;
    for (Runnable step : steps) {
      try {
        step.run();
      } catch (RuntimeException e) {
        first = first == null ? e : first;
      }
    }
    if (first != null) {
      throw first;
    }
  }
}
