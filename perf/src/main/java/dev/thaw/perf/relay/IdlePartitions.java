package dev.thaw.perf.relay;

import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleSupplier;

/** What a consumer costs the broker while it tails many partitions, of which one is busy. */
public final class IdlePartitions {
  private static final int PARTITIONS = 2000;

  /** Few enough that the broker has time to spare, or both sides would get all of a core. */
  private static final int PER_SECOND = 20;

  private IdlePartitions() {}

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    int partitions = Math.max(1, Math.min(PARTITIONS, rig.records() / 500));
    TestTopic topic = rig.kafka().newTopic("idle", partitions);
    ThawDeployment deployment = new ThawDeployment(rig);
    deployment.archive(topic, "archive: {}");
    try (ThawProcess thaw = new ThawProcess(deployment)) {
      DoubleSupplier through =
          () -> {
            thaw.restart();
            return brokerCpu(rig, topic, thaw.bootstrap());
          };
      DoubleSupplier direct =
          () -> {
            // What Thaw asks the broker on its own must not count for the peer.
            thaw.stop();
            return brokerCpu(rig, topic, rig.kafka().bootstrap());
          };
      PeerComparison.of(2, through, direct);
      report.add(
          PeerComparison.of(rig.rounds(), through, direct)
              .finding(
                  String.format(
                      Locale.ROOT,
                      "broker CPU for a consumer tailing %,d mostly idle served partitions",
                      partitions),
                  "%.0f%% of a core",
                  "directly",
                  RatioTarget.atMost(1.5)));
    }
    KafkaCluster.get(rig.kafka().admin().deleteTopics(List.of(topic.name())).all());
  }

  private static double brokerCpu(BenchmarkRig rig, TestTopic topic, String bootstrap) {
    try (SteadyTraffic trickle = new SteadyTraffic(topic, rig.kafka().bootstrap(), bootstrap)) {
      double before = rig.brokerCpuSeconds();
      long start = System.nanoTime();
      trickle.flow(PER_SECOND, rig.span());
      return 100 * (rig.brokerCpuSeconds() - before) / ((System.nanoTime() - start) / 1e9);
    }
  }
}
