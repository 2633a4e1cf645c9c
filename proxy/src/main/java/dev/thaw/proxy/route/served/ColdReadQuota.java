package dev.thaw.proxy.route.served;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

/** Shares cold reading out among clients, so that a greedy replay cannot starve the rest. */
public final class ColdReadQuota {
  /**
   * What cold reading may take.
   *
   * @param maxReads beyond this many under way, each connection gets one at a time
   * @param clientRate the bytes a second that one client may get
   */
  public record Limits(int maxReads, Optional<Long> clientRate) {}

  /** An address and a client id. */
  public record Client(String address, String id) {}

  /** What an idle client may take at once. */
  private static final long BURST_NANOS = SECONDS.toNanos(1);

  private final Limits limits;
  private final LongSupplier nanos;
  private final AtomicInteger reads = new AtomicInteger();
  private final Counter throttled;

  /** When each client will have paid for what it got. */
  private final Cache<Client, Long> paidAt =
      Caffeine.newBuilder()
          .maximumWeight(16 << 20)
          .weigher((Client client, Long time) -> 128 + client.id.length())
          .expireAfterAccess(Duration.ofMinutes(10))
          .build();

  public ColdReadQuota(Limits limits, LongSupplier nanos, MeterRegistry meters) {
    this.limits = limits;
    this.nanos = nanos;
    this.throttled = meters.counter("thaw.cold.throttled");
    Gauge.builder("thaw.cold.reads", reads, AtomicInteger::get).register(meters);
  }

  public boolean hasRoom() {
    return reads.get() < limits.maxReads;
  }

  public void count(CompletableFuture<?> read) {
    reads.incrementAndGet();
    read.whenComplete((answer, failure) -> reads.decrementAndGet());
  }

  /** A second's worth at most, so that no wait is much longer than that. */
  public int replyBytes(int wanted) {
    return (int) Math.min(wanted, limits.clientRate.orElse(Long.MAX_VALUE));
  }

  /** How long the client's next reads must wait. */
  public Duration throttleTime(Client client) {
    Long paid = limits.clientRate.isEmpty() ? null : paidAt.getIfPresent(client);
    long left = paid == null ? 0 : paid - nanos.getAsLong();
    if (left <= 0) {
      return Duration.ZERO;
    }
    throttled.increment();
    return Duration.ofNanos(left);
  }

  public void charge(Client client, int bytes) {
    limits.clientRate.ifPresent(
        rate -> {
          long earliest = nanos.getAsLong() - BURST_NANOS;
          long cost = SECONDS.toNanos(bytes) / rate;
          paidAt
              .asMap()
              .compute(
                  client,
                  (key, paid) -> (paid == null || paid - earliest < 0 ? earliest : paid) + cost);
        });
  }
}
