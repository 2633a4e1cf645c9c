package dev.thaw.perf.replay;

import dev.thaw.perf.clients.BareReplay;
import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.clients.KcatReplay;
import dev.thaw.perf.clients.WarmUp;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.NoiseGuard;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.TieredStorage;
import dev.thaw.perf.rig.Workload;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Every workload, read through Thaw, from the broker's local log and from tiered storage. */
public final class ReplaySpeed {
  private static final String BROKER = "the broker's local log";
  private static final String TIERED = "tiered storage";
  private static final String SPEED = "%,.0f MB/s";

  /** Code that runs once for each megabyte is fully compiled only after some thirty replays. */
  private static final int WARM_UP_SETS = 5;

  private interface Client {
    double speed(String bootstrap, FilledTopic filled);
  }

  private final BenchmarkRig rig;
  private final RunReport report;
  private final ThawDeployment deployment;
  private final ThawProcess thaw;
  private final NoiseGuard disturbances = new NoiseGuard();
  private final Set<String> warmedUp = new HashSet<>();
  private final List<PeerComparison> java = new ArrayList<>();
  private final List<PeerComparison> kcat = new ArrayList<>();
  private final List<PeerComparison> tiered = new ArrayList<>();

  private ReplaySpeed(
      BenchmarkRig rig, RunReport report, ThawDeployment deployment, ThawProcess thaw) {
    this.rig = rig;
    this.report = report;
    this.deployment = deployment;
    this.thaw = thaw;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    try (ThawProcess thaw = new ThawProcess(deployment)) {
      ReplaySpeed speed = new ReplaySpeed(rig, report, deployment, thaw);
      Workload.all(rig.records()).forEach(speed::measure);
      speed.sumUp("replay, Java consumer", speed.java, BROKER, 1.1);
      speed.sumUp("replay, kcat", speed.kcat, BROKER, 1);
      speed.sumUp("replay, Java consumer", speed.tiered, TIERED, 2);
      report.add(
          "Disturbed replays",
          List.of("measured again", "counted all the same"),
          List.of(
              String.valueOf(speed.disturbances.repeated()),
              String.valueOf(speed.disturbances.kept())));
    }
  }

  private void measure(Workload workload) {
    try (FilledTopic remote = TieredStorage.create(rig.kafka(), workload);
        FilledTopic local = workload.create(rig.kafka())) {
      deployment.clear();
      deployment.archive(local);
      TieredStorage.awaitNothingLocal(remote);
      thaw.restart();
      if (java.isEmpty()) {
        WarmUp.of(thaw.bootstrap(), local);
        WarmUp.of(rig.kafka().bootstrap(), local);
        WarmUp.of(rig.kafka().bootstrap(), remote);
        for (int i = 0; i < WARM_UP_SETS; i++) {
          rehearse(JavaReplay::speed, local, Optional.of(remote));
        }
      } else {
        // The consumer's code for this codec, and tiered storage's cache of indexes.
        JavaReplay.speed(rig.kafka().bootstrap(), remote);
        JavaReplay.speed(thaw.bootstrap(), local);
      }
      List<RoundFigures> speeds =
          compare("the Java consumer", JavaReplay::speed, local, Optional.of(remote));
      java.add(new PeerComparison(speeds.get(0), speeds.get(1)));
      tiered.add(new PeerComparison(speeds.get(0), speeds.get(2)));
      report.chart().add(workload.label(), speeds.get(0), speeds.get(1), speeds.get(2));
      speeds = compare("kcat", KcatReplay::speed, local, Optional.empty());
      kcat.add(new PeerComparison(speeds.get(0), speeds.get(1)));
      compare("a client that does not decode", BareReplay::speed, local, Optional.of(remote));
      thaw.stop();
    }
  }

  /** Returns the speeds of Thaw, the broker and tiered storage. */
  private List<RoundFigures> compare(
      String name, Client client, FilledTopic local, Optional<FilledTopic> remote) {
    ReplayCosts cold = new ReplayCosts();
    ReplayCosts direct = new ReplayCosts();
    ReplayCosts far = new ReplayCosts();
    if (warmedUp.add(name)) {
      // Each client speaks other versions, for which both servers compile their code anew.
      rehearse(client, local, remote);
    }
    RoundFigures.alternate(
        rig.rounds(),
        () -> cold.add(disturbances.without(() -> throughThaw(client, local))),
        () -> direct.add(disturbances.without(() -> fromBroker(client, local))),
        () -> remote.ifPresent(it -> far.add(disturbances.without(() -> fromBroker(client, it)))));

    Map<String, String> row = new LinkedHashMap<>();
    row.put("workload", local.workload().label());
    row.put("Thaw, MB/s", cold.speed().as("%,.0f"));
    row.put("beside the local log", cold.speed().over(direct.speed()).asRatio());
    remote.ifPresent(
        it -> row.put("beside tiered storage", cold.speed().over(far.speed()).asRatio()));
    row.put(
        "CPU-s/GB: Thaw + broker", cold.thawCpu().as("%.2f") + " + " + cold.brokerCpu().as("%.2f"));
    row.put("broker, local", direct.brokerCpu().as("%.2f"));
    remote.ifPresent(it -> row.put("broker, tiered", far.brokerCpu().as("%.2f")));
    report.add("Replay with " + name, List.copyOf(row.keySet()), List.copyOf(row.values()));
    return List.of(cold.speed(), direct.speed(), far.speed());
  }

  private void rehearse(Client client, FilledTopic local, Optional<FilledTopic> remote) {
    RoundFigures.alternate(
        rig.rounds(),
        () -> throughThaw(client, local),
        () -> fromBroker(client, local),
        () -> remote.ifPresent(it -> fromBroker(client, it)));
  }

  private ReplayCosts.Replay throughThaw(Client client, FilledTopic filled) {
    return thaw.cold(filled, () -> replay(client, thaw.bootstrap(), filled));
  }

  private ReplayCosts.Replay fromBroker(Client client, FilledTopic filled) {
    return replay(client, rig.kafka().bootstrap(), filled);
  }

  private ReplayCosts.Replay replay(Client client, String bootstrap, FilledTopic filled) {
    return ReplayCosts.Replay.of(
        rig, thaw::cpuSeconds, filled, () -> client.speed(bootstrap, filled));
  }

  private void sumUp(String what, List<PeerComparison> all, String peer, double meanTarget) {
    report.add(
        new PeerComparison(
                RoundFigures.mean(all.stream().map(PeerComparison::thaw).toList()),
                RoundFigures.mean(all.stream().map(PeerComparison::peer).toList()))
            .finding(what + ", over the workloads", SPEED, peer, RatioTarget.atLeast(meanTarget)));
    report.add(
        Collections.min(all, Comparator.comparingDouble(one -> one.ratio().median()))
            .finding("the same, on Thaw's worst workload", SPEED, peer, RatioTarget.atLeast(1)));
  }
}
