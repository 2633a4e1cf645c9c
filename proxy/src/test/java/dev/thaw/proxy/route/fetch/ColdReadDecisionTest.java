package dev.thaw.proxy.route.fetch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColdReadDecisionTest {
  /** Covers 10 to 99, with holes at 30 to 39 and 50 to 59. */
  private static final OffsetCoverage COVERAGE =
      new OffsetCoverage(10, 100, 0, 100, List.of(new Range(30, 40), new Range(50, 60)), List.of());

  @Test
  void rowsThatMayBeLostAreAHoleAndNotAGap() {
    OffsetCoverage coverage =
        new OffsetCoverage(0, 100, 0, 80, List.of(), List.of(new Range(80, 100)));
    assertThat(ColdReadDecision.of(70, coverage, 100, false))
        .isEqualTo(new ColdReadDecision.Read(80, Optional.empty()));
    assertThat(ColdReadDecision.of(80, coverage, 100, false))
        .isEqualTo(new ColdReadDecision.Read(100, Optional.of(new Range(80, 100))));
  }

  @ParameterizedTest(name = "offset {0}, log start {1}, archive-end {2}: {3}")
  @CsvSource({
    "9, 80, false, pass on",
    "10, 80, false, read to 30",
    "10, 20, false, read to 20",
    "30, 80, false, read to 50 over 30-39",
    "59, 80, false, read to 80 over 50-59",
    "60, 80, false, read to 80",
    "80, 80, false, pass on",
    "80, 80, true, read to 100",
    "100, 80, true, pass on",
    "99, 120, false, read to 100",
    "105, 120, true, read to 120 over 100-119",
    "120, 120, false, pass on"
  })
  void decidesWhoAnswersAndHowFar(long offset, long logStart, boolean archiveEnd, String expected) {
    ColdReadDecision verdict = ColdReadDecision.of(offset, COVERAGE, logStart, archiveEnd);
    assertThat(
            verdict instanceof ColdReadDecision.Read read
                ? "read to " + read.end() + read.hole().map(hole -> " over " + hole).orElse("")
                : "pass on")
        .isEqualTo(expected);
  }
}
