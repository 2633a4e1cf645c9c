package dev.thaw.perf;

import com.sun.management.OperatingSystemMXBean;
import dev.thaw.app.cli.Main;
import dev.thaw.app.config.ConfigException;
import dev.thaw.perf.archive.ArchiveCost;
import dev.thaw.perf.archive.ArchiveCost.Archiver;
import dev.thaw.perf.archive.ArchiverLiveness;
import dev.thaw.perf.archive.BloomFilterCost;
import dev.thaw.perf.archive.IdleTopicCost;
import dev.thaw.perf.archive.ManyPartitions;
import dev.thaw.perf.archive.RebuildCost;
import dev.thaw.perf.archive.StartCost;
import dev.thaw.perf.data.SampleData;
import dev.thaw.perf.latest.LatestCost;
import dev.thaw.perf.latest.LatestQueries;
import dev.thaw.perf.relay.IdlePartitions;
import dev.thaw.perf.relay.PassThrough;
import dev.thaw.perf.replay.FilteredReplay;
import dev.thaw.perf.replay.LaunchedReplay;
import dev.thaw.perf.replay.ManyFiles;
import dev.thaw.perf.replay.NetworkReplay;
import dev.thaw.perf.replay.ReaderCost;
import dev.thaw.perf.replay.ReplayScaling;
import dev.thaw.perf.replay.ReplaySpeed;
import dev.thaw.perf.replay.SeekTime;
import dev.thaw.perf.replay.SharedReplay;
import dev.thaw.perf.replay.ShuffledTables;
import dev.thaw.perf.replay.SlowStorage;
import dev.thaw.perf.replay.WideReplay;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.Workload;
import dev.thaw.perf.sql.QuerySpeed;
import dev.thaw.perf.sql.ViewLoads;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "perf/run", description = "Measure Thaw beside its peers, on real processes.")
public final class Benchmark implements Callable<Integer> {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(
      names = "--records",
      description = "How many 200-byte records make a workload (default: ${DEFAULT-VALUE}).")
  int records = 3_000_000;

  @Option(
      names = "--rounds",
      description = "How often each contender runs (default: ${DEFAULT-VALUE}).")
  int rounds = 5;

  @Option(
      names = "--daily",
      description =
          "Measure replay in under ten minutes: launched, network, wide and files, at a third of"
              + " the size and with three rounds.")
  boolean daily;

  @Option(
      names = "--out",
      description = "The folder for the tables and the chart (default: ${DEFAULT-VALUE}).")
  Path out = Path.of("target", "benchmark");

  @Option(
      names = "--data",
      split = ",",
      description =
          "The data sets of rebuild, untuned, bloom and --sample: any of ${COMPLETION-CANDIDATES}"
              + " (default: all).")
  Set<SampleData> data = EnumSet.allOf(SampleData.class);

  @Option(
      names = "--archivers",
      split = ",",
      description =
          "The contenders of sink, avro and untuned: any of ${COMPLETION-CANDIDATES} (default:"
              + " all).")
  Set<Archiver> archivers = EnumSet.allOf(Archiver.class);

  @Option(
      names = "--sample",
      paramLabel = "FOLDER",
      description = "Write --records values of each data set there, and measure nothing.")
  @Nullable Path sample;

  @Parameters(
      paramLabel = "PART",
      description = "Any of ${COMPLETION-CANDIDATES} (default: those up to SCALING).")
  List<Part> parts = List.copyOf(EnumSet.range(Part.READERS, Part.SCALING));

  private interface Measurement {
    void measure(BenchmarkRig rig, RunReport report) throws IOException;
  }

  enum Part {
    // It runs in this JVM, whose compiled code the other parts' clients would have shaped.
    READERS,
    REPLAY,
    LAUNCHED,
    NETWORK,
    WIDE,
    FILES,
    MINIO,
    SEEK,
    SHARED,
    RELAY,
    IDLE,
    SCALING,
    SINK,
    AVRO,
    REBUILD,
    UNTUNED,
    BLOOM,
    START,
    QUIET,
    PARTITIONS,
    LIVENESS,
    SHUFFLED,
    FILTER,
    SQL,
    QUERY,
    UPSERT,
    WRITES,
    LATEST
  }

  private Benchmark() {}

  public static void main(String[] arguments) {
    System.exit(
        Main.commandLine(new Benchmark())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws IOException {
    if (daily) {
      records /= 3;
      rounds = Math.min(rounds, 3);
      parts = List.copyOf(EnumSet.range(Part.LAUNCHED, Part.FILES));
    }
    if (records < 1000 || rounds < 1) {
      throw new ConfigException("--records must be at least 1000, and --rounds at least 1");
    }
    if (sample != null) {
      for (SampleData dataset : data) {
        dataset.writeSample(sample, records);
      }
      return CommandLine.ExitCode.OK;
    }
    RunReport report = new RunReport();
    String results = "";
    try (BenchmarkRig rig = BenchmarkRig.start(records, rounds)) {
      for (Part part : parts) {
        measurement(part).measure(rig, report);
        // After each part, so that a later failure loses nothing.
        results = report.write(out, conditions());
      }
    }
    System.out.print(results);
    return CommandLine.ExitCode.OK;
  }

  private Measurement measurement(Part part) {
    return switch (part) {
      case READERS -> ReaderCost::measure;
      case REPLAY -> ReplaySpeed::measure;
      case LAUNCHED -> LaunchedReplay::measure;
      case NETWORK -> NetworkReplay::measure;
      case WIDE -> WideReplay::measure;
      case FILES -> ManyFiles::measure;
      case MINIO -> SlowStorage::measure;
      case SEEK -> SeekTime::measure;
      case SHARED -> SharedReplay::measure;
      case RELAY -> PassThrough::measure;
      case IDLE -> IdlePartitions::measure;
      case SCALING -> ReplayScaling::measure;
      case SINK -> (rig, report) -> ArchiveCost.json(rig, report, archivers);
      case AVRO -> (rig, report) -> ArchiveCost.avro(rig, report, archivers);
      case REBUILD -> (rig, report) -> RebuildCost.measure(rig, report, data);
      case UNTUNED -> (rig, report) -> ArchiveCost.untuned(rig, report, archivers, data);
      case BLOOM -> (rig, report) -> BloomFilterCost.measure(rig, report, data);
      case START -> StartCost::measure;
      case QUIET -> IdleTopicCost::measure;
      case PARTITIONS -> ManyPartitions::measure;
      case LIVENESS -> ArchiverLiveness::measure;
      case SHUFFLED -> ShuffledTables::measure;
      case FILTER -> FilteredReplay::measure;
      case SQL -> ViewLoads::measure;
      case QUERY -> QuerySpeed::measure;
      case UPSERT -> LatestCost::measure;
      case WRITES -> LatestCost::measureWrites;
      case LATEST -> LatestQueries::measure;
    };
  }

  private String conditions() throws IOException {
    return String.format(
        Locale.ROOT,
        "Written by `perf/run`: %d rounds, and workloads of %,.0f MB, on %d cores (%s) with %.0f"
            + " GiB and Java %d.%nEach figure is a median. A ratio is the median of the rounds'"
            + " own, with their range.",
        rounds,
        Workload.plain(records, 1).megabytes(),
        Runtime.getRuntime().availableProcessors(),
        processor(),
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize()
            / (double) (1 << 30),
        Runtime.version().feature());
  }

  private static String processor() throws IOException {
    Path linux = Path.of("/proc/cpuinfo");
    return (Files.exists(linux) ? Files.readAllLines(linux) : List.<String>of())
        .stream()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.substring(line.indexOf(':') + 1).strip())
            .findFirst()
            .orElse(System.getProperty("os.arch"));
  }
}
