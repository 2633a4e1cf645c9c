package dev.thaw.perf.replay;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.clients.WarmUp;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.IdleWait;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.Workload;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * Replay through {@code thaw serve} as its launcher starts it: just after the start, and once it is
 * warm beside release 0.1.0. The topic is several times the size of the cache, so each replay is
 * cold.
 */
public final class LaunchedReplay {
  private static final String TABLE = "Just started, and beside the last release";
  private static final String BROKER = "the broker's local log";
  private static final String CPU = "%.2f s";
  private static final String SPEED = "%,.0f MB/s";

  private record Proxy(ChildProcess child, String bootstrap) implements AutoCloseable {
    static Proxy start(Path launcher, Path config) throws IOException {
      ChildProcess child =
          new ChildProcess(
              List.of(launcher.toString(), "serve", "--no-archive", "--config", config.toString()));
      child.awaitOutput("Thaw is ready");
      IdleWait.await(child::cpuSeconds);
      return new Proxy(child, ThawConfig.load(config).proxy().listen().toString());
    }

    @Override
    public void close() throws IOException {
      child.close();
    }
  }

  private final BenchmarkRig rig;
  private final RunReport report;
  private final Path launcher = InstalledTools.at("THAW_TEST_LAUNCHER");

  private LaunchedReplay(BenchmarkRig rig, RunReport report) {
    this.rig = rig;
    this.report = report;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    LaunchedReplay replay = new LaunchedReplay(rig, report);
    ThawDeployment deployment = new ThawDeployment(rig);
    // A smaller topic would stay in the cache.
    int records = rig.records() < 500_000 ? rig.records() : Math.max(rig.records(), 3_000_000);
    try (FilledTopic one = Workload.plain(records, 1).create(rig.kafka());
        FilledTopic many = Workload.plain(records, 16).create(rig.kafka())) {
      deployment.archive(one);
      deployment.archive(many);
      WarmUp.of(rig.kafka().bootstrap(), one);
      replay.justStarted(deployment.config().file(), one);
      if (BenchmarkRig.release().isPresent()) {
        replay.besideTheRelease(deployment, List.of(one, many));
      }
    }
  }

  private void justStarted(Path config, FilledTopic filled) throws IOException {
    ReplayCosts first = new ReplayCosts();
    ReplayCosts direct = new ReplayCosts();
    for (int round = 0; round < rig.rounds(); round++) {
      try (Proxy thaw = Proxy.start(launcher, config)) {
        first.add(through(thaw, filled));
      }
      direct.add(
          ReplayCosts.Replay.of(
              rig, () -> 0, filled, () -> JavaReplay.speed(rig.kafka().bootstrap(), filled)));
    }
    report.add(
        TABLE,
        new PeerComparison(first.speed(), direct.speed())
            .finding(
                "the first replay of a new process: " + filled.workload().label(),
                SPEED,
                BROKER,
                RatioTarget.NONE));
    report.add(
        TABLE,
        new PeerComparison(first.cpu(), direct.cpu())
            .finding("its servers' CPU per GB", CPU, BROKER, RatioTarget.NONE));
  }

  private void besideTheRelease(ThawDeployment deployment, List<FilledTopic> topics)
      throws IOException {
    try (Proxy thaw = Proxy.start(launcher, deployment.config().file());
        Proxy release =
            Proxy.start(
                BenchmarkRig.release().orElseThrow().resolve("thaw"),
                deployment.configOfReplica())) {
      WarmUp.untilSettled(thaw.bootstrap, topics.get(0));
      WarmUp.untilSettled(release.bootstrap, topics.get(0));
      for (FilledTopic filled : topics) {
        WarmUp.of(thaw.bootstrap, filled);
        WarmUp.of(release.bootstrap, filled);
        ReplayCosts now = new ReplayCosts();
        ReplayCosts then = new ReplayCosts();
        RoundFigures.alternate(
            rig.rounds(),
            () -> now.add(through(thaw, filled)),
            () -> then.add(through(release, filled)));
        report.add(
            TABLE,
            new PeerComparison(now.cpu(), then.cpu())
                .finding(
                    "Thaw's and the broker's CPU per GB: " + filled.workload().label(),
                    CPU,
                    "0.1.0",
                    RatioTarget.atMost(0.7)));
        report.add(
            TABLE,
            new PeerComparison(now.speed(), then.speed())
                .finding("its speed", SPEED, "0.1.0", RatioTarget.NONE));
      }
    }
  }

  private ReplayCosts.Replay through(Proxy proxy, FilledTopic filled) {
    IdleWait.await(proxy.child::cpuSeconds);
    return ReplayCosts.Replay.of(
        rig, proxy.child::cpuSeconds, filled, () -> JavaReplay.speed(proxy.bootstrap, filled));
  }
}
