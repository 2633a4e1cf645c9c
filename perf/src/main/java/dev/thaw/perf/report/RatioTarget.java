package dev.thaw.perf.report;

import java.util.function.DoublePredicate;

/** What a ratio should be. */
public record RatioTarget(String text, DoublePredicate reachedBy) {
  public static final RatioTarget NONE = new RatioTarget("", ratio -> true);

  public static RatioTarget atLeast(double limit) {
    return new RatioTarget("at least " + limit + "x", ratio -> ratio >= limit);
  }

  public static RatioTarget atMost(double limit) {
    return new RatioTarget("at most " + limit + "x", ratio -> ratio <= limit);
  }

  String verdict(double ratio) {
    return text.isEmpty() ? "none" : text + (reachedBy.test(ratio) ? ": reached" : ": **missed**");
  }
}
