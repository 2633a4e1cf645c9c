package dev.thaw.demo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.proxy.cli.Main;
import dev.thaw.proxy.cli.StopSignal;
import dev.thaw.proxy.config.Config;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.proxy.server.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.producer.Producer;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "thaw demo",
    description = "Run a broker, Thaw and a small bank, all on this machine.",
    subcommands = ReadCommand.class)
public final class DemoCommand implements Callable<Integer> {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where the demo keeps its data (default: ${DEFAULT-VALUE}).")
  Path dir = Path.of("thaw-demo");

  private DemoCommand() {}

  public static void main(String[] arguments) {
    System.exit(Main.commandLine(new DemoCommand()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    DemoPorts.requireFree();
    CountDownLatch stop = StopSignal.install();
    DemoFolder folder = DemoFolder.open(dir);
    System.err.println("Starting Kafka in " + SafeText.of(folder.path().toString()));
    try (EmbeddedBroker broker = new EmbeddedBroker(folder.path().resolve(DemoFolder.KAFKA))) {
      Config config = Config.load(folder.config());
      if (!folder.isLoaded()) {
        new BankLoader(config, stop).load();
        folder.markLoaded();
      }
      try (Server server = Server.start(config, false)) {
        printWelcome(folder);
        keepTrading(config, stop);
      }
    } catch (CancellationException e) {
      System.err.println("The bank was not fully loaded. The next start loads it again.");
    }
    System.err.println("Stopped.");
    return CommandLine.ExitCode.OK;
  }

  private static void keepTrading(Config config, CountDownLatch stop) throws InterruptedException {
    try (Producer<String, String> producer = BankLoader.producer(config)) {
      // An id from the clock cannot repeat one of an earlier start.
      Bank bank = new Bank(System.currentTimeMillis());
      while (!stop.await(100, MILLISECONDS)) {
        long now = System.currentTimeMillis();
        producer.send(bank.transaction(now, now));
      }
    }
  }

  private static void printWelcome(DemoFolder folder) {
    System.out.printf(
        Locale.ROOT,
        """

        Thaw is ready

          Thaw   %1$s   Kafka clients, with the whole history
          Kafka  %2$s   the broker alone
          HTTP   http://%3$s/metrics

          customers     %4$,9d records in Iceberg, none left in Kafka
          accounts      %5$,9d records in Kafka only
          transactions  %6$,9d records in Iceberg, and new ones arriving in Kafka
          branches      %9$,9d rows of an Iceberg table that never was a topic

        Try these in another terminal. The first two need nothing but the JDK:

          ./thaw demo read customers
          ./thaw demo read customers --direct
          kcat -b %1$s -C -t customers -o beginning -e -q | wc -l
          kcat -b %1$s -C -t transactions -o s@%7$d -c 3
          kcat -b %1$s -C -t branches -e -q
          ./thaw doctor --config '%8$s'
          ./thaw status --config '%8$s'
          ./thaw archive --once --config '%8$s'

        Press Ctrl-C to stop.
        """,
        DemoPorts.PROXY,
        DemoPorts.BROKER,
        DemoPorts.HTTP,
        Bank.CUSTOMERS,
        Bank.ACCOUNTS,
        Bank.TRANSACTIONS,
        Bank.transactionTime(Bank.TRANSACTIONS / 2),
        folder.config().toString().replace("'", "'\\''"),
        Bank.BRANCHES);
  }
}
