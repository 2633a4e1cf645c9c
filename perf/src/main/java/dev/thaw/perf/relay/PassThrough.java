package dev.thaw.perf.relay;

import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.clients.WarmUp;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.ReportRow;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.Workload;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.InstalledTools;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/** The CPU time and the delay that passing traffic on costs, beside Kroxylicious. */
public final class PassThrough {
  private static final String PEER = "Kroxylicious 0.12.0";

  private record Proxy(String bootstrap, DoubleSupplier cpuSeconds) {
    double cpuPerGigabyte(Workload workload, Consumer<String> traffic) {
      double before = cpuSeconds.getAsDouble();
      traffic.accept(bootstrap);
      return (cpuSeconds.getAsDouble() - before) / (workload.megabytes() / 1000);
    }
  }

  private final BenchmarkRig rig;
  private final RunReport report;
  private final Proxy thaw;
  private final Proxy peer;

  private PassThrough(BenchmarkRig rig, RunReport report, Proxy thaw, Proxy peer) {
    this.rig = rig;
    this.report = report;
    this.thaw = thaw;
    this.peer = peer;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    Workload workload = Workload.plain(rig.records(), 1);
    int port = FreePorts.take(2);
    try (FilledTopic hot = workload.create(rig.kafka());
        FilledTopic archived = workload.create(rig.kafka());
        ThawProcess thaw = new ThawProcess(deployment);
        ChildProcess kroxylicious = kroxylicious(rig.kafka(), port)) {
      deployment.archive(archived);
      thaw.restart();
      kroxylicious.awaitOutput("ready");
      PassThrough both =
          new PassThrough(
              rig,
              report,
              new Proxy(thaw.bootstrap(), thaw::cpuSeconds),
              new Proxy("127.0.0.1:" + port, kroxylicious::cpuSeconds));
      WarmUp.of(thaw.bootstrap(), archived);
      WarmUp.of(both.thaw.bootstrap, hot);
      WarmUp.of(both.peer.bootstrap, hot);
      both.compareCpu("consuming", workload, bootstrap -> JavaReplay.speed(bootstrap, hot));
      both.compareCpu("producing", workload, bootstrap -> both.produce(bootstrap, workload));
      both.compareLatency(archived);
    }
  }

  private static ChildProcess kroxylicious(KafkaCluster kafka, int port) throws IOException {
    URI classes =
        URI.create(
            PassThrough.class.getProtectionDomain().getCodeSource().getLocation().toString());
    return new ChildProcess(
        List.of(
            InstalledTools.ofJdk("java"),
            "-cp",
            InstalledTools.at("THAW_TEST_KROXYLICIOUS")
                + "/*"
                + File.pathSeparator
                + Path.of(classes),
            // By name: this JVM lacks the classes to load it.
            PassThrough.class.getPackageName() + ".KroxyliciousMain",
            kafka.bootstrap(),
            String.valueOf(port)));
  }

  private void produce(String bootstrap, Workload workload) {
    TestTopic topic = rig.kafka().newTopic("produced", 1);
    try (FilledTopic filled = new FilledTopic(topic, workload, workload.send(bootstrap, topic))) {
      JavaReplay.speed(rig.kafka().bootstrap(), filled);
    }
  }

  private void compareCpu(String what, Workload workload, Consumer<String> traffic) {
    traffic.accept(thaw.bootstrap);
    traffic.accept(peer.bootstrap);
    report.add(
        PeerComparison.of(
                rig.rounds(),
                () -> thaw.cpuPerGigabyte(workload, traffic),
                () -> peer.cpuPerGigabyte(workload, traffic))
            .finding("pass-through CPU per GB, " + what, "%.2f s", PEER, RatioTarget.atMost(0.5)));
  }

  private void compareLatency(FilledTopic archived) {
    RelayLatency latency = new RelayLatency(rig);
    String broker = rig.kafka().bootstrap();
    Stream.of(broker, thaw.bootstrap, peer.bootstrap).forEach(latency::warmUp);
    RoundFigures direct = new RoundFigures();
    RoundFigures idle = new RoundFigures();
    RoundFigures peerIdle = new RoundFigures();
    RoundFigures busy = new RoundFigures();
    RoundFigures directBusy = new RoundFigures();
    RoundFigures.alternate(
        rig.rounds(),
        () -> direct.add(latency.p99(broker)),
        () -> idle.add(latency.p99(thaw.bootstrap)),
        () -> peerIdle.add(latency.p99(peer.bootstrap)),
        () -> busy.add(latency.p99DuringReplay(thaw.bootstrap, archived)),
        () -> directBusy.add(latency.p99DuringReplay(broker, archived)));
    Function<RoundFigures, String> added =
        p99 -> p99.as("%.1f ms") + p99.minus(direct).as(" (%+.1f on direct)");
    String idlePeer = added.apply(peerIdle) + ", " + PEER + ", idle";
    report.add(
        new ReportRow(
            "produce-to-consume latency, p99",
            added.apply(idle),
            idlePeer,
            idle.over(peerIdle),
            RatioTarget.atMost(1)));
    report.add(
        new ReportRow(
            "the same, during a full-speed replay",
            added.apply(busy),
            idlePeer,
            busy.over(peerIdle),
            RatioTarget.atMost(1)));
    report.add(
        new PeerComparison(busy, directBusy)
            .finding(
                "the same",
                "%.1f ms",
                "no proxy, during a replay from the broker",
                RatioTarget.NONE));
  }
}
