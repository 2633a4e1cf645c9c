package dev.thaw.perf.report;

import java.util.function.DoubleSupplier;

/** The figures of Thaw and of one peer. */
public record PeerComparison(RoundFigures thaw, RoundFigures peer) {
  public static PeerComparison of(int rounds, DoubleSupplier thaw, DoubleSupplier peer) {
    PeerComparison both = new PeerComparison(new RoundFigures(), new RoundFigures());
    RoundFigures.alternate(
        rounds, () -> both.thaw.add(thaw.getAsDouble()), () -> both.peer.add(peer.getAsDouble()));
    return both;
  }

  public RoundFigures ratio() {
    return thaw.over(peer);
  }

  /** {@code format} is that of one figure, such as {@code %.1f ms}. */
  public ReportRow finding(String what, String format, String peerName, RatioTarget target) {
    return new ReportRow(what, thaw.as(format), peer.as(format) + ", " + peerName, ratio(), target);
  }
}
