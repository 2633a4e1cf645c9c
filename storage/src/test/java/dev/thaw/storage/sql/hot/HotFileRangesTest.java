package dev.thaw.storage.sql.hot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.record.Range;
import java.util.List;
import org.junit.jupiter.api.Test;

class HotFileRangesTest {
  @Test
  void smallPiecesThatTheArchiveHasOvertakenDoNotPileUp() {
    HotFileRanges pieces = new HotFileRanges();
    for (long end = 1; end <= 1000; end++) {
      Range held = new Range(0, end);
      Range unarchived = new Range(end - 1, end);
      pieces.put(new HotFileRange(unarchived, 0, List.of()));

      pieces.forgetCrumbs(held, List.of(unarchived), 8);

      assertThat(pieces.touching(List.of(held))).hasSizeLessThanOrEqualTo(9);
      assertThat(pieces.missing(List.of(unarchived))).isEmpty();
    }
  }
}
