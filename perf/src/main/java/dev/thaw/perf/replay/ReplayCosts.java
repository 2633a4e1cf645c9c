package dev.thaw.perf.replay;

import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import java.util.function.DoubleSupplier;

/** What one contender's replays took, round by round. CPU is in seconds per GB of values. */
record ReplayCosts(RoundFigures speed, RoundFigures thawCpu, RoundFigures brokerCpu) {
  record Replay(double speed, double thawCpu, double brokerCpu) {
    /** {@code replay} returns its speed, and {@code thawClock} Thaw's CPU-seconds so far. */
    static Replay of(
        BenchmarkRig rig, DoubleSupplier thawClock, FilledTopic filled, DoubleSupplier replay) {
      double thawBefore = thawClock.getAsDouble();
      double brokerBefore = rig.brokerCpuSeconds();
      double speed = replay.getAsDouble();
      double gigabytes = filled.workload().megabytes() / 1000;
      return new Replay(
          speed,
          (thawClock.getAsDouble() - thawBefore) / gigabytes,
          (rig.brokerCpuSeconds() - brokerBefore) / gigabytes);
    }
  }

  ReplayCosts() {
    this(new RoundFigures(), new RoundFigures(), new RoundFigures());
  }

  void add(Replay replay) {
    speed.add(replay.speed);
    thawCpu.add(replay.thawCpu);
    brokerCpu.add(replay.brokerCpu);
  }

  RoundFigures cpu() {
    return thawCpu.plus(brokerCpu);
  }
}
