package dev.thaw.perf.sql;

import static java.util.stream.Collectors.joining;

import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.ReportRow;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.TimedCommand;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.InstalledTools;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.iceberg.Table;

/**
 * {@code thaw sql} beside plain DuckDB on the same Parquet files, each as a new process, on a large
 * table and on a tiny one. The tiny one shows the start, so the difference is the cost of the rows.
 */
public final class QuerySpeed {
  private static final int PARTITIONS = 4;
  private static final int TINY_ROWS = 1000;

  /** A difference of two noisy times can be negative, which proves nothing. */
  private static final RatioTarget TARGET =
      new RatioTarget("at most 2.0x", ratio -> ratio > 0 && ratio <= 2);

  private static final String SUM = "SELECT sum(amount_cents) FROM %s";

  /** Both have {@code %s} for the table, and give one column of numbers. */
  private record Query(String label, String namespace, String thaw, String peer) {
    Query(String label, String sql) {
      this(label, "coldset", sql, sql);
    }
  }

  /** An archived topic, with its files as an SQL list. */
  private record Archive(String topic, int rows, String files) {}

  /** Each round's runs on one table. */
  private record Runs(List<TimedCommand> thaw, List<TimedCommand> peer) {}

  private final Path launcher = InstalledTools.at("THAW_TEST_LAUNCHER");
  private final String peerClassPath = peerClassPath(launcher);
  private final BenchmarkRig rig;
  private final RunReport report;
  private final ThawDeployment deployment;
  private final Archive large;
  private final Archive tiny;

  private QuerySpeed(BenchmarkRig rig, RunReport report) throws IOException {
    this.rig = rig;
    this.report = report;
    this.deployment = new ThawDeployment(rig);
    this.large = archive((int) (rig.records() * 10L / 3));
    this.tiny = archive(TINY_ROWS);
  }

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    new QuerySpeed(rig, report).measure();
  }

  private void measure() {
    compare(new Query("sum", SUM));
    compare(new Query("sum, on `merged`", "merged", SUM, SUM));
    compare(
        new Query(
            "top 10 of 100,000 keys",
            "SELECT sum(amount_cents) FROM %s GROUP BY kafka_key ORDER BY 1 DESC LIMIT 10"));
    compare(new Query("text search", "SELECT count(*) FROM %s WHERE contains(note, 'rent rent')"));

    change(table -> RowDeletes.byPosition(renamed(table), 100));
    String renamedSum = "SELECT sum(cents) FROM %s";
    String notDeleted = SUM + " WHERE file_row_number %% 100 > 0";
    compare(new Query("sum, renamed, 1% deleted by position", "coldset", renamedSum, notDeleted));

    change(table -> RowDeletes.byValue(table, "cents", 1000));
    compare(
        new Query(
            "the same, with equality deletes too",
            "coldset",
            renamedSum,
            notDeleted + " AND amount_cents >= 1000"));
  }

  private void compare(Query query) {
    // A new kind of query can load enough new classes for the launcher to archive them again.
    TimedCommand.warmUpLauncher(() -> thaw(query, tiny));
    Runs onLarge = runs(query, large);
    Runs onTiny = runs(query, tiny);
    addWhole(query, large, onLarge, TARGET);
    addWhole(query, tiny, onTiny, RatioTarget.NONE);
    RoundFigures thaw =
        RoundFigures.of(onLarge.thaw, TimedCommand::seconds)
            .minus(RoundFigures.of(onTiny.thaw, TimedCommand::seconds));
    RoundFigures peer =
        RoundFigures.of(onLarge.peer, QuerySpeed::querySeconds)
            .minus(RoundFigures.of(onTiny.peer, QuerySpeed::querySeconds));
    report.add(
        String.format(Locale.ROOT, "thaw sql on %,d rows, without either start", large.rows),
        new ReportRow(
            query.label, thaw.as("%.2f s"), peer.as("%.2f s, DuckDB"), thaw.over(peer), TARGET));
  }

  private void addWhole(Query query, Archive archive, Runs runs, RatioTarget target) {
    report.add(
        String.format(Locale.ROOT, "thaw sql on %,d rows, with both starts", archive.rows),
        new ReportRow(
            query.label,
            cost(runs.thaw),
            cost(runs.peer) + ", DuckDB",
            RoundFigures.of(runs.thaw, TimedCommand::seconds)
                .over(RoundFigures.of(runs.peer, TimedCommand::seconds)),
            target));
  }

  private Runs runs(Query query, Archive archive) {
    Runs runs = new Runs(new ArrayList<>(), new ArrayList<>());
    RoundFigures.alternate(
        rig.rounds(),
        () -> runs.thaw.add(thaw(query, archive)),
        () -> runs.peer.add(peer(query, archive)));
    String rows =
        runs.peer.get(0).output().lines().skip(1).collect(joining("],\n[", ":[\n[", "]\n]}\n"));
    if (!runs.thaw.stream().allMatch(run -> run.output().endsWith(rows))) {
      throw new IllegalStateException("the answers differ: " + runs);
    }
    return runs;
  }

  private TimedCommand thaw(Query query, Archive archive) {
    String sql = query.thaw.formatted(query.namespace + "." + ThawLayout.tableName(archive.topic));
    String config = "--config=" + deployment.config().file();
    return TimedCommand.run(List.of(launcher.toString(), "sql", "--json", config, sql));
  }

  private TimedCommand peer(Query query, Archive archive) {
    String sql = query.peer.formatted("read_parquet(" + archive.files + ")");
    return TimedCommand.run(
        List.of(
            InstalledTools.ofJdk("java"), "-cp", peerClassPath, PlainDuckDb.class.getName(), sql));
  }

  private Archive archive(int rows) {
    TestTopic topic = Workload.plain(rows, PARTITIONS).create(rig.kafka()).topic();
    deployment.archive(topic, "value: json, archive: {}");
    String files =
        deployment.withTable(topic.name(), table -> new LakeTable(table).files()).stream()
            .map(file -> file.location().replaceFirst("^file:(//)?", "").replace("'", "''"))
            .collect(joining("', '", "['", "']"));
    return new Archive(topic.name(), rows, files);
  }

  private void change(ThawDeployment.TableQuery<Table> change) {
    Stream.of(large, tiny).forEach(archive -> deployment.withTable(archive.topic, change));
  }

  private static Table renamed(Table table) {
    table.updateSchema().renameColumn("amount_cents", "cents").commit();
    return table;
  }

  private static double querySeconds(TimedCommand peer) {
    return Double.parseDouble(peer.output().lines().findFirst().orElseThrow());
  }

  private static String cost(List<TimedCommand> runs) {
    return RoundFigures.of(runs, TimedCommand::seconds).as("%.2f s")
        + RoundFigures.of(runs, TimedCommand::cpuSeconds).as(" (%.1f of CPU)");
  }

  /** The peer takes the driver that {@code thaw sql} runs, which the other parts' JVMs lack. */
  private static String peerClassPath(Path launcher) throws IOException {
    String shell = Files.readString(launcher.resolveSibling("sql-shell/target/launcher/classpath"));
    return Stream.of(System.getProperty("java.class.path"), shell.strip())
        .flatMap(path -> Stream.of(path.split(":", -1)))
        .filter(jar -> jar.contains("thaw-perf-") || jar.contains("duckdb_jdbc-"))
        .collect(joining(":"));
  }
}
