package dev.thaw.perf;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/** The figures of Thaw and of a peer, round by round. */
final class Comparison {
  private final List<Double> thaw = new ArrayList<>();
  private final List<Double> peer = new ArrayList<>();

  /** Runs both once. Who goes first alternates, so that drift favours neither. */
  void round(String what, DoubleSupplier thawRate, DoubleSupplier peerRate) {
    if (thaw.size() % 2 == 0) {
      thaw.add(thawRate.getAsDouble());
      peer.add(peerRate.getAsDouble());
    } else {
      peer.add(peerRate.getAsDouble());
      thaw.add(thawRate.getAsDouble());
    }
    int last = thaw.size() - 1;
    System.err.printf(
        Locale.ROOT,
        "%s, round %d: %,.0f beside %,.0f%n",
        what,
        last + 1,
        thaw.get(last),
        peer.get(last));
  }

  String row(String what, String peerName, OptionalDouble target) {
    return String.format(
        Locale.ROOT,
        "| %s | %.2f M | %.2f M, %s | %s | %s |",
        what,
        thaw() / 1e6,
        peer() / 1e6,
        peerName,
        ratio(),
        target.isEmpty()
            ? "none"
            : target.getAsDouble()
                + (median(ratios()) >= target.getAsDouble() ? "x, reached" : "x, missed"));
  }

  double thaw() {
    return median(thaw);
  }

  double peer() {
    return median(peer);
  }

  String ratio() {
    return String.format(
        Locale.ROOT,
        "%.2fx (%.2f to %.2f)",
        median(ratios()),
        Collections.min(ratios()),
        Collections.max(ratios()));
  }

  private List<Double> ratios() {
    return IntStream.range(0, thaw.size()).mapToObj(i -> thaw.get(i) / peer.get(i)).toList();
  }

  static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }
}
