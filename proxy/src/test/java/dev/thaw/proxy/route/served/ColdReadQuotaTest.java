package dev.thaw.proxy.route.served;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ColdReadQuotaTest {
  private static final int RATE = 1 << 20;
  private static final ColdReadQuota.Client GREEDY =
      new ColdReadQuota.Client("127.0.0.1", "greedy");

  private final AtomicLong now = new AtomicLong(-5);
  private final ColdReadQuota shares =
      new ColdReadQuota(
          new ColdReadQuota.Limits(1, Optional.of((long) RATE)),
          now::get,
          new SimpleMeterRegistry());

  @Test
  void aClientGetsItsRateAndOneSecondAheadHoweverLongItWasAway() {
    for (int visit = 0; visit < 2; visit++) {
      long began = now.addAndGet(SECONDS.toNanos(3600));
      for (int reply = 0; reply < 44; reply++) {
        shares.charge(GREEDY, RATE / 4);
        now.addAndGet(shares.throttleTime(GREEDY).toNanos());
      }
      assertThat(Duration.ofNanos(now.get() - began)).isEqualTo(Duration.ofSeconds(10));
    }
  }

  @Test
  void oneClientsDebtIsNotAnothers() {
    shares.charge(GREEDY, 3 * RATE);
    assertThat(shares.throttleTime(GREEDY)).isEqualTo(Duration.ofSeconds(2));
    assertThat(shares.throttleTime(new ColdReadQuota.Client("127.0.0.2", "greedy"))).isZero();
    assertThat(shares.throttleTime(new ColdReadQuota.Client("127.0.0.1", "other"))).isZero();
  }
}
