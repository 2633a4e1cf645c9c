package dev.thaw.perf.archive;

import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.testkit.KafkaCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** How soon the archiver commits, how soon another takes over, and in how much memory. */
public final class ArchiverLiveness {
  private ArchiverLiveness() {}

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    KafkaCluster kafka = rig.kafka();
    for (List<String> row :
        List.of(
            ArchiveFreshness.row(kafka, rig.folder(), Duration.ofSeconds(12L * rig.rounds())),
            TakeoverTime.row(kafka, rig.folder(), rig.rounds()),
            ManyPartitions.row(kafka, rig.folder(), rig.records()))) {
      report.add("Archiving", List.of("what", "Thaw", "target"), row);
    }
  }
}
