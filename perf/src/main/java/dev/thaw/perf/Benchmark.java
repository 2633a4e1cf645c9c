package dev.thaw.perf;

import dev.thaw.proxy.cli.Main;
import dev.thaw.proxy.config.ConfigException;
import dev.thaw.testkit.KafkaCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.concurrent.Callable;
import org.apache.kafka.common.utils.Utils;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "perf/run",
    description = "Measure replay, the readers, the archiver and SQL views, on real processes.")
public final class Benchmark implements Callable<Integer> {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(
      names = "--records",
      description = "How many 200-byte records (default: ${DEFAULT-VALUE}).")
  int records = 3_000_000;

  @Option(
      names = "--rounds",
      description = "How often each contender runs (default: ${DEFAULT-VALUE}).")
  int rounds = 5;

  @Parameters(paramLabel = "PART", description = "replay, archive, shuffled or sql (default: all).")
  List<Part> parts = List.of(Part.values());

  enum Part {
    REPLAY,
    ARCHIVE,
    SHUFFLED,
    SQL
  }

  private Benchmark() {}

  public static void main(String[] arguments) {
    System.exit(
        Main.commandLine(new Benchmark())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (records < 1 || rounds < 1) {
      throw new ConfigException("--records and --rounds must be at least 1");
    }
    Path folder = Files.createTempDirectory("thaw-perf");
    try {
      List<String> tables = new ArrayList<>();
      if (parts.contains(Part.REPLAY)) {
        tables.add(replay(folder));
      }
      if (parts.contains(Part.ARCHIVE)) {
        tables.add(archive(folder));
      }
      if (parts.contains(Part.SHUFFLED)) {
        try (KafkaCluster kafka = new KafkaCluster(1)) {
          tables.add(ShuffledTables.table(kafka, folder, records, rounds));
        }
      }
      if (parts.contains(Part.SQL)) {
        try (KafkaCluster kafka = new KafkaCluster(1)) {
          tables.add(ViewLoads.table(kafka, folder, records, rounds));
        }
      }
      System.out.printf(
          Locale.ROOT,
          "%n%,d records of %d bytes, %d rounds, %d cores, Java %s. Medians, with the range of the"
              + " rounds.%n%n%s%n",
          records,
          Workload.VALUE_BYTES,
          rounds,
          Runtime.getRuntime().availableProcessors(),
          Runtime.version().feature(),
          String.join("\n\n", tables));
    } finally {
      Utils.delete(folder.toFile());
    }
    return CommandLine.ExitCode.OK;
  }

  private String replay(Path folder) throws IOException, InterruptedException {
    Workload workload;
    Comparison replay;
    try (KafkaCluster kafka = new KafkaCluster(1)) {
      workload = Workload.create(kafka, folder, records);
      replay = ReplaySpeed.measure(kafka, workload, rounds);
    }
    // With the broker gone, all of this process's CPU time is the reader's.
    ReaderCost.Result readers = ReaderCost.measure(workload, rounds);
    String generic = "Iceberg's generic reader";
    return String.join(
        "\n",
        "| what | Thaw | beside | ratio | target |",
        "| --- | --- | --- | --- | --- |",
        readers.reader().row("records per CPU-second, tuned reader", generic, OptionalDouble.of(2)),
        readers
            .coldPath()
            .row("the same, with index, read-ahead and cache", generic, OptionalDouble.empty()),
        replay.row(
            "records per second, replay through Thaw",
            "directly from the broker",
            OptionalDouble.of(0.8)));
  }

  private String archive(Path folder) throws IOException, InterruptedException {
    try (KafkaCluster kafka = new KafkaCluster(1)) {
      List<String> rows =
          new ArrayList<>(List.of("| what | Thaw | target |", "| --- | --- | --- |"));
      rows.addAll(ArchiveCost.rows(kafka, folder, records, rounds));
      rows.add(Freshness.row(kafka, folder, Duration.ofSeconds(12L * rounds)));
      rows.add(Takeover.row(kafka, folder, rounds));
      rows.add(ManyPartitions.row(kafka, folder, records));
      return String.join("\n", rows);
    }
  }
}
