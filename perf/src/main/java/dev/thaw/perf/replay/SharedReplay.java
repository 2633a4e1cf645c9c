package dev.thaw.perf.replay;

import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.Workload;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** What storage is asked for when several consumers replay the same records at once. */
public final class SharedReplay {
  private static final int CONSUMERS = 8;

  private SharedReplay() {}

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    try (FilledTopic filled = Workload.plain(rig.records(), 1).create(rig.kafka());
        ThawProcess thaw = new ThawProcess(deployment)) {
      deployment.archive(filled);
      megabytesRead(thaw, filled, 1);
      report.add(
          PeerComparison.of(
                  rig.rounds(),
                  () -> megabytesRead(thaw, filled, CONSUMERS),
                  () -> megabytesRead(thaw, filled, 1))
              .finding(
                  "storage bytes for eight consumers of the same range",
                  "%,.0f MB",
                  "one consumer",
                  RatioTarget.atMost(1.2)));
    }
  }

  private static double megabytesRead(ThawProcess thaw, FilledTopic filled, int consumers) {
    return thaw.cold(
        filled,
        () -> {
          double before = thaw.storageBytes();
          Stream.generate(
                  () ->
                      CompletableFuture.runAsync(
                          () -> JavaReplay.speed(thaw.bootstrap(), filled),
                          task -> new Thread(task).start()))
              .limit(consumers)
              .toList()
              .forEach(CompletableFuture::join);
          return (thaw.storageBytes() - before) / 1e6;
        });
  }
}
