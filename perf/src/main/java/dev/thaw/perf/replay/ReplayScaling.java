package dev.thaw.perf.replay;

import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.clients.WarmUp;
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
import org.apache.iceberg.SnapshotSummary;

/** Replay of a table beside that of one with ten times the records, files or partitions. */
public final class ReplayScaling {
  private static final int PARTITIONS = 4;

  /** A few files for each partition. */
  private static final int RECORDS_PER_FILE_KIB = 250;

  /** A tenth of the size gives fewer than ten times the files: each overshoots by more. */
  private static final int FINER = 13;

  private static final int MIN_FILE_KIB = 64;

  private record Figures(RoundFigures nanosPerRecord, RoundFigures heap, RoundFigures seek) {
    Figures() {
      this(new RoundFigures(), new RoundFigures(), new RoundFigures());
    }
  }

  private final BenchmarkRig rig;
  private final ThawDeployment deployment;
  private final ThawProcess thaw;

  private ReplayScaling(BenchmarkRig rig, ThawDeployment deployment, ThawProcess thaw) {
    this.rig = rig;
    this.deployment = deployment;
    this.thaw = thaw;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    ThawDeployment deployment = new ThawDeployment(rig);
    int records = rig.records() / 3;
    int fileKib = Math.max(FINER * MIN_FILE_KIB, records / RECORDS_PER_FILE_KIB);
    try (ThawProcess thaw = new ThawProcess(deployment)) {
      ReplayScaling scaling = new ReplayScaling(rig, deployment, thaw);
      try (FilledTopic base = scaling.archived(records, PARTITIONS, fileKib);
          FilledTopic longer = scaling.archived(10 * records, PARTITIONS, fileKib);
          FilledTopic finer = scaling.archived(records, PARTITIONS, fileKib / FINER);
          FilledTopic wider = scaling.archived(records, 10 * PARTITIONS, fileKib)) {
        SeekTime.warmUp(rig, thaw, base);
        WarmUp.of(thaw.bootstrap(), wider);
        scaling.compare(report, "10x the records", longer, base);
        scaling.compare(
            report,
            "10x the files or more (%d beside %d)"
                .formatted(scaling.files(finer), scaling.files(base)),
            finer,
            base);
        scaling.compare(report, "10x the partitions", wider, base);
        thaw.stop();
      }
    }
  }

  private FilledTopic archived(int records, int partitions, int fileKib) {
    FilledTopic filled = Workload.plain(records, partitions).create(rig.kafka());
    deployment.archive(
        filled.topic(), "watermark: archive-end, archive: {file-size: %dKiB}".formatted(fileKib));
    return filled;
  }

  private long files(FilledTopic filled) {
    return deployment.total(filled.name(), SnapshotSummary.TOTAL_DATA_FILES_PROP);
  }

  private void compare(RunReport report, String what, FilledTopic large, FilledTopic base) {
    Figures ten = new Figures();
    Figures one = new Figures();
    RoundFigures.alternate(rig.rounds(), () -> run(large, ten), () -> run(base, one));
    report.add(
        new PeerComparison(ten.nanosPerRecord, one.nanosPerRecord)
            .finding(what + ": time per record", "%,.0f ns", "1x", RatioTarget.atMost(1.2)));
    report.add(
        new PeerComparison(ten.heap, one.heap)
            .finding("the same: heap", "%,.0f MB", "1x", RatioTarget.atMost(1.2)));
    report.add(
        new PeerComparison(ten.seek, one.seek)
            .finding("the same: seek time", "%.1f ms", "1x", RatioTarget.atMost(1.5)));
  }

  private void run(FilledTopic filled, Figures into) {
    double speed = thaw.cold(filled, () -> JavaReplay.speed(thaw.bootstrap(), filled));
    into.nanosPerRecord.add(Workload.SMALL * 1000 / speed);
    into.heap.add(thaw.heapMegabytes());
    into.seek.add(SeekTime.cold(thaw, filled, into.seek.size()));
  }
}
