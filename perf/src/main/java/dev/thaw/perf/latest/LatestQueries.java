package dev.thaw.perf.latest;

import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.ReportRow;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.IdleWait;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.TimedCommand;
import dev.thaw.storage.table.catalog.SyncingFileIO;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleSupplier;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.PropertyUtil;

/** How long an engine waits for {@code latest}: to load it, and to query it. */
public final class LatestQueries {
  private static final int NEW_CHANGES = 10_000;
  private static final int CHANGES_PER_KEY = 20;
  private static final int WARM_UP_LOADS = 5;
  private static final String OF_LATEST = "SELECT sum(amount_cents) FROM latest.%s";
  private static final String BY_WINDOW =
      "SELECT sum(amount_cents) FROM (SELECT amount_cents, row_number() OVER (PARTITION BY"
          + " kafka_key ORDER BY kafka_offset DESC) AS n FROM merged.%s) WHERE n = 1";

  private final Path launcher = InstalledTools.at("THAW_TEST_LAUNCHER");
  private final BenchmarkRig rig;
  private final RunReport report;

  private LatestQueries(BenchmarkRig rig, RunReport report) {
    this.rig = rig;
    this.report = report;
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    LatestQueries parts = new LatestQueries(rig, report);
    int keys = rig.records() / 3;
    KeyedTopic busy = new KeyedTopic(rig, keys).send((long) (CHANGES_PER_KEY - 1) * keys);
    busy.archive();
    // Later rounds leave the dead rows and delete files that a table in use has.
    for (int round = 0; round < 10; round++) {
      busy.send(keys / 10).archive();
    }
    KeyedTopic tiny = parts.archived(1000);
    parts.compare("", busy, tiny);
    parts.compare(", with 10,000 changes only in Kafka", busy.send(NEW_CHANGES), tiny);
    parts.loads(parts.archived(10 * keys), parts.archived(keys));
  }

  private KeyedTopic archived(int keys) throws IOException {
    KeyedTopic keyed = new KeyedTopic(rig, keys).send(keys);
    keyed.archive();
    return keyed;
  }

  /** The tiny table shows what a start costs, which is the same for both queries. */
  private void compare(String state, KeyedTopic busy, KeyedTopic tiny) {
    TimedCommand.warmUpLauncher(() -> seconds(OF_LATEST, tiny));
    RoundFigures latest = new RoundFigures();
    RoundFigures window = new RoundFigures();
    RoundFigures start = new RoundFigures();
    RoundFigures.alternate(
        rig.rounds(),
        () -> latest.add(seconds(OF_LATEST, busy)),
        () -> window.add(seconds(BY_WINDOW, busy)),
        () -> start.add(seconds(OF_LATEST, tiny)));
    String what = String.format(Locale.ROOT, "`thaw sql` sums %,d keys%s", busy.keys, state);
    addSpeedUp(what, latest, window);
    addSpeedUp("the same, without the start", latest.minus(start), window.minus(start));
  }

  private void addSpeedUp(String what, RoundFigures latest, RoundFigures window) {
    report.add(
        LatestCost.TITLE,
        new ReportRow(
            what,
            latest.as("%.2f s"),
            window.as("%.2f s, a window on `merged`"),
            window.over(latest),
            RatioTarget.atLeast(10)));
  }

  private double seconds(String query, KeyedTopic keyed) {
    String config = "--config=" + keyed.deployment.config().file();
    TimedCommand run =
        TimedCommand.run(
            List.of(launcher.toString(), "sql", "--json", config, query.formatted(keyed.name())));
    if (!run.output().contains("[" + keyed.sum() + "]")) {
      throw new IllegalStateException("the sum is not %d: %s".formatted(keyed.sum(), run));
    }
    return run.seconds();
  }

  private void loads(KeyedTopic large, KeyedTopic small) throws IOException {
    try (ThawProcess ofLarge = new ThawProcess(large.deployment);
        ThawProcess ofSmall = new ThawProcess(small.deployment)) {
      DoubleSupplier loadLarge = () -> loadMillis(large, ofLarge);
      DoubleSupplier loadSmall = () -> loadMillis(small, ofSmall);
      addLoads(
          "the first load of a process",
          large,
          PeerComparison.of(1, loadLarge, loadSmall),
          RatioTarget.NONE);
      PeerComparison.of(WARM_UP_LOADS, loadLarge, loadSmall);
      addLoads(
          "a load",
          large,
          PeerComparison.of(rig.rounds(), loadLarge, loadSmall),
          RatioTarget.atMost(1.5));
    }
  }

  private void addLoads(String which, KeyedTopic large, PeerComparison both, RatioTarget target) {
    String what =
        String.format(
            Locale.ROOT, "%s with %,d new changes, at %,d keys", which, NEW_CHANGES, large.keys);
    report.add(LatestCost.TITLE, both.finding(what, "%,.0f ms", "at a tenth of the keys", target));
  }

  /** An archiver applies the changes after each load, as one would between two of them. */
  private static double loadMillis(KeyedTopic keyed, ThawProcess thaw) {
    keyed.send(NEW_CHANGES);
    try (RESTCatalog engine = new RESTCatalog()) {
      engine.initialize(
          "thaw", Map.of("uri", thaw.url() + "/iceberg", "io-impl", SyncingFileIO.class.getName()));
      IdleWait.await(thaw::cpuSeconds);
      long start = System.nanoTime();
      Table latest = engine.loadTable(TableIdentifier.of("latest", keyed.name()));
      double millis = (System.nanoTime() - start) / 1e6;
      Map<String, String> summary = latest.currentSnapshot().summary();
      if (PropertyUtil.propertyAsLong(summary, SnapshotSummary.ADDED_RECORDS_PROP, 0) == 0) {
        throw new IllegalStateException("latest lacks the new changes of " + keyed.name());
      }
      keyed.archive();
      return millis;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
