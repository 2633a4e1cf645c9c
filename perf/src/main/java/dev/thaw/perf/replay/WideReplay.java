package dev.thaw.perf.replay;

import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.Workload;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.SnapshotSummary;

/** Replay of 1,000 partitions with the default memory, and with a small fetch limit. */
public final class WideReplay {
  private static final String TABLE = "Wide topics and small fetches";
  private static final int PARTITIONS = 1000;
  private static final int GROUP = 30;
  private static final int DEFAULT_LIMIT = 1 << 20;
  private static final int SMALL_LIMIT = 32 << 10;

  private final BenchmarkRig rig;
  private final RunReport report;
  private final ThawDeployment deployment;
  private final ThawProcess thaw;

  private WideReplay(
      BenchmarkRig rig, RunReport report, ThawDeployment deployment, ThawProcess thaw) {
    this.rig = rig;
    this.report = report;
    this.deployment = deployment;
    this.thaw = thaw;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    // Twice the usual size gives each partition several chunks.
    try (FilledTopic wide = Workload.plain(2 * rig.records(), PARTITIONS).create(rig.kafka());
        FilledTopic some = Workload.plain(rig.records(), 16).create(rig.kafka());
        FilledTopic one = Workload.plain(rig.records(), 1).create(rig.kafka())) {
      List.of(wide, some, one).forEach(deployment::archive);
      try (ThawProcess thaw = new ThawProcess(deployment)) {
        WideReplay replay = new WideReplay(rig, report, deployment, thaw);
        JavaReplay.speedOfGroup(thaw.bootstrap(), one, 1, SMALL_LIMIT);
        JavaReplay.speedOfGroup(thaw.bootstrap(), wide, 1, DEFAULT_LIMIT);
        replay.compare(wide, 1);
        replay.compare(wide, GROUP);
        replay.compare(some, 1);
        replay.compare(one, 1);
      }
    }
  }

  private void compare(FilledTopic filled, int consumers) {
    ReplayCosts small = new ReplayCosts();
    ReplayCosts usual = new ReplayCosts();
    PeerComparison read =
        PeerComparison.of(
            rig.rounds(),
            () -> megabytesRead(filled, consumers, SMALL_LIMIT, small),
            () -> megabytesRead(filled, consumers, DEFAULT_LIMIT, usual));
    int partitions = filled.workload().partitions();
    String who =
        "%s of %,d partition%s"
            .formatted(
                consumers == 1 ? "one consumer" : consumers + " consumers",
                partitions,
                partitions == 1 ? "" : "s");
    if (partitions == PARTITIONS) {
      double size = deployment.total(filled.name(), SnapshotSummary.TOTAL_FILE_SIZE_PROP) / 1e6;
      RoundFigures table = RoundFigures.constant(rig.rounds(), size);
      report.add(
          TABLE,
          new PeerComparison(read.peer(), table)
              .finding(
                  "storage bytes for " + who, "%,.0f MB", "the table", RatioTarget.atMost(1.2)));
      report.add(
          TABLE,
          new PeerComparison(read.thaw(), table)
              .finding(
                  "the same, at a fetch limit of 32 KB",
                  "%,.0f MB",
                  "the table",
                  RatioTarget.atMost(1.2)));
    }
    report.add(
        TABLE,
        new PeerComparison(small.thawCpu(), usual.thawCpu())
            .finding(
                "Thaw's CPU per GB at a fetch limit of 32 KB: " + who,
                "%.2f s",
                "at the default",
                RatioTarget.atMost(2)));
    report.add(
        TABLE,
        new PeerComparison(small.speed(), usual.speed())
            .finding("its speed", "%,.0f MB/s", "at the default", RatioTarget.NONE));
  }

  private double megabytesRead(FilledTopic filled, int consumers, int limit, ReplayCosts costs) {
    return thaw.cold(
        filled,
        () -> {
          costs.add(
              ReplayCosts.Replay.of(
                  rig,
                  thaw::cpuSeconds,
                  filled,
                  () -> JavaReplay.speedOfGroup(thaw.bootstrap(), filled, consumers, limit)));
          return thaw.storageBytes() / 1e6;
        });
  }
}
