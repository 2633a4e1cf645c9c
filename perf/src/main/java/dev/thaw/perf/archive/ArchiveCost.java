package dev.thaw.perf.archive;

import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.Workload;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PropertyUtil;

/** The CPU time of a whole process, from its start to the last commit of a backlog. */
public final class ArchiveCost {
  private static final String PEER = "the Iceberg Kafka Connect sink";

  private final BenchmarkRig rig;
  private final FilledTopic backlog;
  private final Map<String, Long> stored = new TreeMap<>();

  private ArchiveCost(BenchmarkRig rig, FilledTopic backlog) {
    this.rig = rig;
    this.backlog = backlog;
  }

  public static void measure(BenchmarkRig rig, RunReport report) {
    Workload workload = Workload.plain(rig.records(), 1);
    try (FilledTopic backlog = workload.create(rig.kafka());
        FilledTopic compressed =
            new Workload(workload.records(), Workload.SMALL, 1, "zstd").create(rig.kafka())) {
      ArchiveCost cost = new ArchiveCost(rig, backlog);
      RoundFigures raw = new RoundFigures();
      RoundFigures typed = new RoundFigures();
      RoundFigures sink = new RoundFigures();
      RoundFigures.alternate(
          rig.rounds(),
          () -> typed.add(cost.thaw(true)),
          () -> sink.add(cost.sink()),
          () -> raw.add(cost.thaw(false)));
      report.add(
          new PeerComparison(typed, sink)
              .finding(
                  "archiving, records per CPU-second, typed",
                  "%,.0f",
                  PEER,
                  RatioTarget.atLeast(5)));
      report.add(
          new PeerComparison(raw, sink).finding("the same, raw", "%,.0f", PEER, RatioTarget.NONE));
      cost.stored.put("Kafka's log, uncompressed, one replica", backlog.bytesInKafka());
      cost.stored.put("Kafka's log, zstd, one replica", compressed.bytesInKafka());
      cost.stored.forEach(
          (where, bytes) ->
              report.add(
                  "Bytes stored",
                  List.of("where", "bytes per 200-byte record"),
                  List.of(
                      where,
                      String.format(Locale.ROOT, "%.1f", (double) bytes / workload.records()))));
    }
  }

  private double thaw(boolean typed) {
    String entry = "value: %s, archive: {}".formatted(typed ? "json" : "bytes");
    try (ArchiverProcess archiver =
        new ArchiverProcess(backlog.topic(), rig.folder(), entry, List.of())) {
      archiver.awaitRows(backlog.produced().count());
      double rate = backlog.produced().count() / archiver.cpuSeconds();
      archiver.check(backlog.topic(), typed);
      note(
          typed ? "Thaw's table, original bytes and typed columns" : "Thaw's table, original bytes",
          archiver.table().orElseThrow());
      return rate;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private double sink() {
    try (ConnectSink sink = new ConnectSink(backlog.topic(), rig.newFolder())) {
      note(
          "the sink's table, typed columns and no key", sink.awaitRows(backlog.produced().count()));
      return backlog.produced().count() / sink.cpuSeconds();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void note(String where, Table table) {
    stored.put(
        where,
        PropertyUtil.propertyAsLong(
            table.currentSnapshot().summary(), SnapshotSummary.TOTAL_FILE_SIZE_PROP, 0));
  }
}
