package dev.thaw.proxy.route.fetch;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import java.util.Optional;

/** Who answers a fetch that the broker found out of range. Plain logic. */
public sealed interface ColdReadDecision {
  /** Iceberg answers, up to {@code end}, stepping over {@code hole} if the offset is in one. */
  record Read(long end, Optional<Range> hole) implements ColdReadDecision {}

  /** Iceberg has nothing to say, and the broker's answer stands. */
  record PassOn() implements ColdReadDecision {}

  static ColdReadDecision of(
      long offset, OffsetCoverage coverage, long logStart, boolean prefersArchive) {
    long watermark = watermark(coverage, logStart, prefersArchive);
    if (offset < coverage.start() || offset >= watermark) {
      return new PassOn();
    }
    if (offset >= coverage.end()) {
      return new Read(logStart, Optional.of(new Range(coverage.end(), logStart)));
    }
    // A read stops before the next hole, so that none is crossed unnoticed.
    Optional<Range> inside = coverage.holeFrom(offset).filter(hole -> hole.contains(offset));
    long nextHole =
        coverage
            .holeFrom(inside.map(Range::to).orElse(offset))
            .map(Range::from)
            .orElse(Long.MAX_VALUE);
    return new Read(Math.min(Math.min(watermark, coverage.end()), nextHole), inside);
  }

  static long watermark(OffsetCoverage coverage, long logStart, boolean prefersArchive) {
    return prefersArchive ? Math.max(logStart, coverage.end()) : logStart;
  }
}
