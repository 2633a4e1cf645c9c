package dev.thaw.proxy.relay;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class StallClockTest {
  private final StallClock clock = new StallClock();

  @Test
  void aClientThatReadsSlowlyNeverStalls() {
    for (int second = 0; second < 60; second++) {
      assertThat(update(1000 - second, second)).isZero();
    }
  }

  @Test
  void aStallRunsFromTheLastProgress() {
    assertThat(
            List.of(update(0, 0), update(0, 9), update(500, 10), update(400, 11), update(400, 17)))
        .containsExactly(0L, 0L, 0L, 0L, 6L);
  }

  private long update(long unsent, int second) {
    return clock.update(unsent, Duration.ofSeconds(second).toNanos()).toSeconds();
  }
}
