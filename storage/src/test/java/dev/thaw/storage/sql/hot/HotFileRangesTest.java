package dev.thaw.storage.sql.hot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.record.Range;
import java.util.List;
import org.junit.jupiter.api.Test;

class HotFileRangesTest {
  @Test
  void smallPiecesThatTheArchiveHasOvertakenDoNotPileUp() {
    HotFileRanges ranges = new HotFileRanges();
    for (long end = 1; end <= 1000; end++) {
      Range held = new Range(0, end);
      Range unarchived = new Range(end - 1, end);
      ranges.put(new HotFileRange(unarchived, 0, List.of()));

      ranges.forgetSmall(held, List.of(unarchived), 8);

      assertThat(ranges.overlapping(List.of(held))).hasSizeLessThanOrEqualTo(9);
      assertThat(ranges.missing(List.of(unarchived))).isEmpty();
    }
  }
}
