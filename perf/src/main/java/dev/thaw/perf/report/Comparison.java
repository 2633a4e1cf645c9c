package dev.thaw.perf.report;

import java.util.function.DoubleSupplier;

/** The figures of Thaw and of one peer. */
public record Comparison(Series thaw, Series peer) {
  public static Comparison of(int rounds, DoubleSupplier thaw, DoubleSupplier peer) {
    Comparison both = new Comparison(new Series(), new Series());
    Series.alternate(
        rounds, () -> both.thaw.add(thaw.getAsDouble()), () -> both.peer.add(peer.getAsDouble()));
    return both;
  }

  public Series ratio() {
    return thaw.over(peer);
  }

  /** {@code format} is that of one figure, such as {@code %.1f ms}. */
  public Finding finding(String what, String format, String peerName, Target target) {
    return new Finding(what, thaw.as(format), peer.as(format) + ", " + peerName, ratio(), target);
  }
}
