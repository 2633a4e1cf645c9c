package dev.thaw.perf.report;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** One figure, round by round. */
public final class RoundFigures {
  private final List<Double> values = new ArrayList<>();

  /** Runs every contender once a round. Who goes first rotates, so that drift favours none. */
  public static void alternate(int rounds, Runnable... contenders) {
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < contenders.length; i++) {
        contenders[(round + i) % contenders.length].run();
      }
    }
  }

  /** One figure of each round's result. */
  public static <T> RoundFigures of(List<T> rounds, ToDoubleFunction<T> figure) {
    return of(rounds.size(), round -> figure.applyAsDouble(rounds.get(round)));
  }

  public static RoundFigures constant(int rounds, double value) {
    return of(rounds, round -> value);
  }

  /** Each round's geometric mean. */
  public static RoundFigures mean(List<RoundFigures> all) {
    return of(
        all.get(0).size(),
        round ->
            Math.exp(
                all.stream()
                    .mapToDouble(one -> Math.log(one.values.get(round)))
                    .average()
                    .orElseThrow()));
  }

  public void add(double value) {
    values.add(value);
  }

  public int size() {
    return values.size();
  }

  /** Each round's own ratio. */
  public RoundFigures over(RoundFigures other) {
    return of(size(), round -> values.get(round) / other.values.get(round));
  }

  public RoundFigures plus(RoundFigures other) {
    return of(size(), round -> values.get(round) + other.values.get(round));
  }

  public RoundFigures minus(RoundFigures other) {
    return of(size(), round -> values.get(round) - other.values.get(round));
  }

  public double median() {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((size() - 1) / 2) + sorted.get(size() / 2)) / 2;
  }

  public double min() {
    return Collections.min(values);
  }

  public double max() {
    return Collections.max(values);
  }

  /** The median, in a format such as {@code %.1f ms}. */
  public String as(String format) {
    return String.format(Locale.ROOT, format, median());
  }

  /** The median, with the range of the rounds. */
  public String asRatio() {
    return String.format(Locale.ROOT, "%.2fx (%.2f to %.2f)", median(), min(), max());
  }

  private static RoundFigures of(int rounds, IntToDoubleFunction value) {
    RoundFigures series = new RoundFigures();
    IntStream.range(0, rounds).mapToDouble(value).forEach(series::add);
    return series;
  }
}
