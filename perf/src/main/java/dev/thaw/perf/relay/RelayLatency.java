package dev.thaw.perf.relay;

import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.testkit.TestTopic;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** The time from a producer's send to a consumer's poll, where both use one address. */
final class RelayLatency {
  private static final int PER_SECOND = 500;

  private final BenchmarkRig rig;
  private final TestTopic topic;

  RelayLatency(BenchmarkRig rig) {
    this.rig = rig;
    this.topic = rig.kafka().newTopic("latency", 1);
  }

  void warmUp(String bootstrap) {
    p99(bootstrap);
    p99(bootstrap);
  }

  /** In milliseconds. */
  double p99(String bootstrap) {
    try (SteadyTraffic trickle = new SteadyTraffic(topic, bootstrap, bootstrap)) {
      double[] delays = trickle.flow(PER_SECOND, rig.span());
      return delays[delays.length * 99 / 100];
    }
  }

  double p99DuringReplay(String bootstrap, FilledTopic replayed) {
    AtomicBoolean measured = new AtomicBoolean();
    CompletableFuture<?> replays =
        CompletableFuture.runAsync(
            () -> {
              while (!measured.get()) {
                JavaReplay.speed(bootstrap, replayed);
              }
            },
            task -> new Thread(task).start());
    try {
      return p99(bootstrap);
    } finally {
      measured.set(true);
      replays.join();
    }
  }
}
