package dev.thaw.perf.report;

import java.util.function.DoublePredicate;

/** What a ratio should be. */
public record Target(String text, DoublePredicate reachedBy) {
  public static final Target NONE = new Target("", ratio -> true);

  public static Target atLeast(double limit) {
    return new Target("at least " + limit + "x", ratio -> ratio >= limit);
  }

  public static Target atMost(double limit) {
    return new Target("at most " + limit + "x", ratio -> ratio <= limit);
  }

  String verdict(double ratio) {
    return text.isEmpty() ? "none" : text + (reachedBy.test(ratio) ? ": reached" : ": **missed**");
  }
}
