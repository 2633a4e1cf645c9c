package dev.thaw.storage.table.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.util.List;
import org.junit.jupiter.api.Test;

class ByteRangesTest {
  @Test
  void aRowGroupOfSeveralGibibytesCanBeMeasured() {
    assertThat(
            ByteRanges.sizeOf(
                List.of(new Extent(0, 3L << 30), new Extent(4L << 30, 5L << 30)),
                ByteRanges.Gaps.READ))
        .isEqualTo(4L << 30);
  }
}
