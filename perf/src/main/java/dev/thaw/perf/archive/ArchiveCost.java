package dev.thaw.perf.archive;

import dev.thaw.perf.report.Comparison;
import dev.thaw.perf.report.Report;
import dev.thaw.perf.report.Series;
import dev.thaw.perf.report.Target;
import dev.thaw.perf.rig.Filled;
import dev.thaw.perf.rig.Rig;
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

  private final Rig rig;
  private final Filled backlog;
  private final Map<String, Long> stored = new TreeMap<>();

  private ArchiveCost(Rig rig, Filled backlog) {
    this.rig = rig;
    this.backlog = backlog;
  }

  public static void measure(Rig rig, Report report) {
    Workload workload = Workload.plain(rig.records(), 1);
    try (Filled backlog = workload.create(rig.kafka());
        Filled compressed =
            new Workload(workload.records(), Workload.SMALL, 1, "zstd").create(rig.kafka())) {
      ArchiveCost cost = new ArchiveCost(rig, backlog);
      Series raw = new Series();
      Series typed = new Series();
      Series sink = new Series();
      Series.alternate(
          rig.rounds(),
          () -> typed.add(cost.thaw(true)),
          () -> sink.add(cost.sink()),
          () -> raw.add(cost.thaw(false)));
      report.add(
          new Comparison(typed, sink)
              .finding(
                  "archiving, records per CPU-second, typed", "%,.0f", PEER, Target.atLeast(5)));
      report.add(new Comparison(raw, sink).finding("the same, raw", "%,.0f", PEER, Target.NONE));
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
