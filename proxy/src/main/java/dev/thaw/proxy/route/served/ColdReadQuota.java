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
   * The limits of cold reading.
   *
   * @param maxReads beyond this many in flight, each connection gets one at a time
   * @param clientRate the bytes a second that one client may get
   */
  public record Limits(int maxReads, Optional<Long> clientRate) {}

  public record Client(String address, String id) {}

  /** An idle client may take this much time's worth of bytes at once. */
  private static final long BURST_NANOS = SECONDS.toNanos(1);

  private final Limits limits;
  private final LongSupplier nanos;
  private final AtomicInteger reads = new AtomicInteger();
  private final AtomicInteger replays = new AtomicInteger();
  private final Counter throttled;

  /** Holds the time until which each client has used up its rate. */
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

  /** Counts the connections that are replaying, which share the memory for it. */
  public int replays() {
    return replays.get();
  }

  public void countReplay(boolean begins) {
    replays.addAndGet(begins ? 1 : -1);
  }

  /** Limits a reply to a second's worth of bytes, so that no throttle lasts much longer. */
  public int replyBytes(int wanted) {
    return (int) Math.min(wanted, limits.clientRate.orElse(Long.MAX_VALUE));
  }

  /** Returns how long the client's next reads must wait. */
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
