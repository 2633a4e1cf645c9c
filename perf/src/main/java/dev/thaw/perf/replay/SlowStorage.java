package dev.thaw.perf.replay;

import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.clients.WarmUp;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.SlowLink;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.Workload;
import dev.thaw.testkit.Minio;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Replay from MinIO, with and without the delay of a real object store. */
public final class SlowStorage {
  private static final Duration DELAY = Duration.ofMillis(30);
  private static final int MAX_REQUESTS_PER_GB = 200;

  private SlowStorage() {}

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    try (Minio minio = new Minio(rig.newFolder());
        SlowLink link = new SlowLink(minio.port());
        ThawProcess thaw = new ThawProcess(deployment)) {
      deployment.storeIn(link.address());
      for (int partitions : List.of(1, 16)) {
        try (FilledTopic filled = Workload.plain(rig.records(), partitions).create(rig.kafka())) {
          link.delay(Duration.ZERO);
          deployment.clear();
          deployment.archive(filled);
          thaw.restart();
          WarmUp.of(thaw.bootstrap(), filled);
          compare(rig, report, thaw, link, filled);
          thaw.stop();
        }
      }
    }
  }

  private static void compare(
      BenchmarkRig rig, RunReport report, ThawProcess thaw, SlowLink link, FilledTopic filled) {
    RoundFigures requests = new RoundFigures();
    RoundFigures allowed = new RoundFigures();
    PeerComparison speeds =
        PeerComparison.of(
            rig.rounds(),
            () ->
                thaw.cold(
                    filled,
                    () -> {
                      link.delay(DELAY);
                      long before = link.requests();
                      double speed = JavaReplay.speed(thaw.bootstrap(), filled);
                      requests.add((link.requests() - before) / (thaw.coldBytes(filled) / 1e9));
                      allowed.add(MAX_REQUESTS_PER_GB);
                      link.delay(Duration.ZERO);
                      return speed;
                    }),
            () -> thaw.cold(filled, () -> JavaReplay.speed(thaw.bootstrap(), filled)));
    report.add(
        speeds.finding(
            "replay from MinIO with 30 ms added to each request: " + filled.workload().label(),
            "%,.0f MB/s",
            "with nothing added",
            RatioTarget.atLeast(0.8)));
    report.add(
        new PeerComparison(requests, allowed)
            .finding(
                "its storage requests per GB served", "%,.0f", "the limit", RatioTarget.atMost(1)));
  }
}
