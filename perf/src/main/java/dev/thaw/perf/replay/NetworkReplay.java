package dev.thaw.perf.replay;

import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.clients.WarmUp;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.SlowLink;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Replay over slow links to the client, and with a delay between Thaw and the broker. */
public final class NetworkReplay {
  private static final String TABLE = "Over networks";
  private static final String SPEED = "%,.0f MB/s";
  private static final String BROKER = "the broker";
  private static final int PARTITIONS = 4;
  private static final Duration TO_BROKER = Duration.ofMillis(5);

  private final BenchmarkRig rig;
  private final RunReport report;
  private final SlowLink toBroker;

  private NetworkReplay(BenchmarkRig rig, RunReport report, SlowLink toBroker) {
    this.rig = rig;
    this.report = report;
    this.toBroker = toBroker;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    try (SlowLink toBroker =
        new SlowLink(Map.of(rig.kafka().relayPort(), rig.kafka().relayedPort()))) {
      NetworkReplay replay = new NetworkReplay(rig, report, toBroker);
      replay.overSlowLinks();
      toBroker.limit(0);
      replay.farFromTheBroker();
    }
  }

  private void overSlowLinks() throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    int records = rig.records() / 2;
    try (SlowLink toThaw = deployment.linkToClients();
        FilledTopic zstd =
            new Workload(records, Workload.SMALL, PARTITIONS, "zstd")
                .createWithDefaultBatches(rig.kafka());
        FilledTopic plain =
            Workload.plain(records, PARTITIONS).createWithDefaultBatches(rig.kafka())) {
      deployment.archive(zstd);
      deployment.archive(plain.topic(), "watermark: archive-end, compression: zstd, archive: {}");
      try (ThawProcess thaw = new ThawProcess(deployment)) {
        WarmUp.untilSettled(toThaw.address(), zstd);
        WarmUp.untilSettled(toBroker.address(), zstd);
        for (FilledTopic filled : List.of(zstd, plain, zstd)) {
          thaw.restart();
          JavaReplay.speed(toThaw.address(), filled);
          JavaReplay.speed(toBroker.address(), filled);
        }
        for (int megabits : List.of(200, 1000)) {
          toThaw.limit(megabits);
          toBroker.limit(megabits);
          compare(
              "a zstd topic over %,d Mbit/s, by default".formatted(megabits),
              thaw,
              toThaw,
              zstd,
              1);
          compare(
              "an uncompressed topic over %,d Mbit/s, with `zstd`".formatted(megabits),
              thaw,
              toThaw,
              plain,
              2);
        }
      }
    }
  }

  private void compare(
      String what, ThawProcess thaw, SlowLink toThaw, FilledTopic filled, double target) {
    ReplayCosts cold = new ReplayCosts();
    ReplayCosts direct = new ReplayCosts();
    PeerComparison megabytes =
        PeerComparison.of(
            rig.rounds(),
            () -> thaw.cold(filled, () -> megabytesOver(toThaw, thaw, filled, cold)),
            () -> megabytesOver(toBroker, thaw, filled, direct));
    report.add(
        TABLE,
        new PeerComparison(cold.speed(), direct.speed())
            .finding(what, SPEED, BROKER, RatioTarget.atLeast(target)));
    report.add(
        TABLE,
        megabytes.finding("its bytes on the link", "%,.1f MB", BROKER, RatioTarget.atMost(1)));
    report.add(
        TABLE,
        new PeerComparison(cold.cpu(), direct.cpu())
            .finding("its servers' CPU per GB", "%.2f s", BROKER, RatioTarget.NONE));
  }

  private double megabytesOver(
      SlowLink link, ThawProcess thaw, FilledTopic filled, ReplayCosts costs) {
    long before = link.bytes();
    costs.add(
        ReplayCosts.Replay.of(
            rig, thaw::cpuSeconds, filled, () -> JavaReplay.speed(link.address(), filled)));
    return (link.bytes() - before) / 1e6;
  }

  private void farFromTheBroker() throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    try (FilledTopic one = Workload.plain(rig.records(), 1).create(rig.kafka());
        FilledTopic many = Workload.plain(rig.records(), 16).create(rig.kafka())) {
      deployment.archive(one);
      deployment.archive(many);
      deployment.reachKafkaAt(toBroker.address());
      try (ThawProcess thaw = new ThawProcess(deployment)) {
        WarmUp.of(thaw.bootstrap(), one);
        for (FilledTopic filled : List.of(one, many)) {
          JavaReplay.speed(thaw.bootstrap(), filled);
          report.add(
              TABLE,
              PeerComparison.of(
                      rig.rounds(),
                      () -> withDelay(TO_BROKER, thaw, filled),
                      () -> withDelay(Duration.ZERO, thaw, filled))
                  .finding(
                      "5 ms between Thaw and the broker: " + filled.workload().label(),
                      SPEED,
                      "with nothing added",
                      RatioTarget.atLeast(0.95)));
        }
      }
    }
  }

  private double withDelay(Duration delay, ThawProcess thaw, FilledTopic filled) {
    return thaw.cold(
        filled,
        () -> {
          toBroker.delay(delay);
          double speed = JavaReplay.speed(thaw.bootstrap(), filled);
          toBroker.delay(Duration.ZERO);
          return speed;
        });
  }
}
