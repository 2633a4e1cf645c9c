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
import dev.thaw.perf.rig.TieredStorage;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.SplittableRandom;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;

/** How soon the first record comes after a seek to a random offset. */
public final class SeekTime {
  /** Few enough that most land in a row group that no earlier one has opened. */
  private static final int SEEKS = 15;

  private static final int WARM_UPS = 20;

  private SeekTime() {}

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    Workload workload = Workload.plain(rig.records(), 1);
    ThawDeployment deployment = new ThawDeployment(rig);
    try (FilledTopic remote = TieredStorage.create(rig.kafka(), workload);
        FilledTopic local = workload.create(rig.kafka());
        ThawProcess thaw = new ThawProcess(deployment)) {
      deployment.archive(local);
      TieredStorage.awaitNothingLocal(remote);
      Catalog catalog = CatalogFactory.open(deployment.config().catalog());
      Table table = catalog.loadTable(deployment.tableId(local.name()));
      String broker = rig.kafka().bootstrap();
      warmUp(rig, thaw, local);
      JavaReplay.seekMillis(broker, remote, warmUpSeeks(rig), -1);
      generic(table, workload, -1);

      RoundFigures cold = new RoundFigures();
      RoundFigures tiered = new RoundFigures();
      RoundFigures generic = new RoundFigures();
      RoundFigures.alternate(
          rig.rounds(),
          () -> cold.add(cold(thaw, local, cold.size())),
          () -> tiered.add(JavaReplay.seekMillis(broker, remote, SEEKS, tiered.size())),
          () -> generic.add(generic(table, workload, generic.size())));
      CatalogFactory.close(catalog);
      String what = "first record after a random seek";
      report.add(
          new PeerComparison(cold, generic)
              .finding(what, "%.1f ms", "Iceberg's generic reader", RatioTarget.atMost(0.2)));
      report.add(
          new PeerComparison(cold, tiered)
              .finding("the same", "%.1f ms", "tiered storage", RatioTarget.atMost(1.5)));
    }
  }

  static void warmUp(BenchmarkRig rig, ThawProcess thaw, FilledTopic filled) {
    thaw.restart();
    WarmUp.of(thaw.bootstrap(), filled);
    JavaReplay.seekMillis(thaw.bootstrap(), filled, warmUpSeeks(rig), -1);
  }

  static double cold(ThawProcess thaw, FilledTopic filled, long seed) {
    thaw.restart();
    double millis = JavaReplay.seekMillis(thaw.bootstrap(), filled, SEEKS, seed);
    if (thaw.coldBytes(filled) == 0) {
      throw new IllegalStateException("Thaw did not serve the records from Iceberg");
    }
    return millis;
  }

  private static int warmUpSeeks(BenchmarkRig rig) {
    return Math.max(1, Math.min(WARM_UPS * SEEKS, rig.records() / 10_000));
  }

  /** In this process, on a table that is loaded already, and with no consumer to pay for. */
  private static double generic(Table table, Workload workload, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    RoundFigures millis = new RoundFigures();
    for (int i = 0; i < SEEKS; i++) {
      long offset = workload.randomOffset(random);
      long start = System.nanoTime();
      try (CloseableIterable<Record> rows =
          IcebergGenerics.read(table)
              .project(ThawLayout.bind(table).project(table.schema()))
              .where(Expressions.equal(ThawLayout.OFFSET, offset))
              .reuseContainers()
              .build()) {
        Object first = rows.iterator().next().getField(ThawLayout.OFFSET);
        millis.add((System.nanoTime() - start) / 1e6);
        if (!first.equals(offset)) {
          throw new IllegalStateException("a seek to " + offset + " landed at " + first);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return millis.median();
  }
}
