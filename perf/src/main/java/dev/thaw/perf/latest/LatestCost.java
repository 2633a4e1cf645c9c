package dev.thaw.perf.latest;

import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.ReportRow;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.ThawDeployment;
import java.io.IOException;
import java.util.Locale;
import java.util.stream.Stream;

/** What it costs to keep latest rows, beside archiving alone, and at ten times the keys. */
public final class LatestCost {
  static final String TITLE = "Latest rows";

  private static final int BATCHES = 30;

  /** What some changes cost. */
  private record Cost(double cpuSeconds, double aloneCpuSeconds, double bytesPerChange) {}

  private final BenchmarkRig rig;
  private final RunReport report;

  private LatestCost(BenchmarkRig rig, RunReport report) {
    this.rig = rig;
    this.report = report;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    new LatestCost(rig, report).measure(rig.records() / 3);
  }

  /** Measures only the bytes, in batches that are small beside either table. */
  public static void measureWrites(BenchmarkRig rig, RunReport report) throws IOException {
    LatestCost cost = new LatestCost(rig, report);
    int keys = rig.records() / 3;
    int batch = keys / 50;
    cost.addBytes(
        keys, batch, cost.bytesPerChange(keys, batch), cost.bytesPerChange(keys / 10, batch));
  }

  private double bytesPerChange(int keys, int batch) throws IOException {
    KeyedTopic keyed = new KeyedTopic(rig, keys).send(keys);
    int batches = Math.max(10, keys / batch);
    try (SteadyArchiver kept = new SteadyArchiver(keyed.deployment, keyed.topic, true, "100ms")) {
      kept.awaitCaughtUp();
      feed(keyed, batch, batches, kept);
      long before = kept.latestBytes();
      feed(keyed, batch, 2 * batches, kept);
      return (double) (kept.latestBytes() - before) / batch / (2 * batches);
    }
  }

  private static void feed(KeyedTopic keyed, int batch, int batches, SteadyArchiver... archivers) {
    for (int i = 0; i < batches; i++) {
      keyed.send(batch);
      Stream.of(archivers).forEach(SteadyArchiver::awaitCaughtUp);
    }
  }

  private void addBytes(int keys, int batch, double many, double few) {
    report.add(
        TITLE,
        new ReportRow(
            String.format(
                Locale.ROOT,
                "bytes written for each change, at %,d keys, in batches of %,d",
                keys,
                batch),
            String.format(Locale.ROOT, "%.0f", many),
            String.format(Locale.ROOT, "%.0f, at a tenth of the keys", few),
            RoundFigures.constant(1, many / few),
            RatioTarget.atMost(2)));
  }

  private void measure(int keys) throws IOException {
    // Each key changes three times on average, by when compaction has settled.
    int batch = 3 * keys / BATCHES;
    Cost few = steady(keys / 10, batch);
    Cost many = steady(keys, batch);
    addBytes(keys, batch, many.bytesPerChange, few.bytesPerChange);
    steady(10 * keys, batch);
  }

  /** Both archivers follow one topic, so they get the same changes in the same batches. */
  private Cost steady(int keys, int batch) throws IOException {
    KeyedTopic keyed = new KeyedTopic(rig, keys).send(keys);
    try (SteadyArchiver kept = new SteadyArchiver(keyed.deployment, keyed.topic, true, "1s");
        SteadyArchiver alone =
            new SteadyArchiver(new ThawDeployment(rig), keyed.topic, false, "1s")) {
      kept.awaitCaughtUp();
      alone.awaitCaughtUp();
      addCpu(
          "a start and the first records of",
          keys,
          new Cost(kept.cpuSeconds(), alone.cpuSeconds(), 0));
      feed(keyed, batch, BATCHES / 3, kept, alone);
      Cost cost = changes(keyed, kept, alone, batch, BATCHES * 2 / 3);
      addCpu("steady changes to", keys, cost);
      return cost;
    }
  }

  private static Cost changes(
      KeyedTopic keyed, SteadyArchiver kept, SteadyArchiver alone, int batch, int batches)
      throws IOException {
    double keptBefore = kept.cpuSeconds();
    double aloneBefore = alone.cpuSeconds();
    long bytesBefore = kept.latestBytes();
    feed(keyed, batch, batches, kept, alone);
    return new Cost(
        kept.cpuSeconds() - keptBefore,
        alone.cpuSeconds() - aloneBefore,
        (double) (kept.latestBytes() - bytesBefore) / batch / batches);
  }

  private void addCpu(String what, int keys, Cost cost) {
    report.add(
        TITLE,
        new ReportRow(
            String.format(Locale.ROOT, "CPU for %s %,d keys", what, keys),
            String.format(Locale.ROOT, "%.1f s", cost.cpuSeconds),
            String.format(Locale.ROOT, "%.1f s, archiving alone", cost.aloneCpuSeconds),
            RoundFigures.constant(1, cost.cpuSeconds / cost.aloneCpuSeconds),
            RatioTarget.atMost(3)));
  }
}
