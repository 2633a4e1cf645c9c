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
      assertThat(look(1000 - second, second)).isZero();
    }
  }

  @Test
  void aStallRunsFromTheLastProgress() {
    assertThat(List.of(look(0, 0), look(0, 9), look(500, 10), look(400, 11), look(400, 17)))
        .containsExactly(0L, 0L, 0L, 0L, 6L);
  }

  private long look(long unsent, int second) {
    return clock.look(unsent, Duration.ofSeconds(second).toNanos()).toSeconds();
  }
}
