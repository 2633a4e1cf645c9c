package dev.thaw.demo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.app.cli.Main;
import dev.thaw.app.cli.StopSignal;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ProxyServer;
import dev.thaw.proxy.log.SafeText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "thaw demo",
    description = "Run a broker, Thaw and a small bank, all on this machine.",
    subcommands = {ReadCommand.class, DemoSqlCommand.class, RenameCommand.class})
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
      scope = CommandLine.ScopeType.INHERIT,
      description = "Where the demo keeps its data (default: ${DEFAULT-VALUE}).")
  Path dir = DemoFolder.DEFAULT;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "Start no server, and load the bank into this config's Kafka and catalog.")
  @Nullable Path externalConfig;

  @Option(names = "--keep-trading", description = "With --config: go on adding transactions.")
  boolean keepTrading;

  private DemoCommand() {}

  public static void main(String[] arguments) {
    System.exit(Main.commandLine(new DemoCommand()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (externalConfig != null) {
      return loadInto(ThawConfig.load(externalConfig));
    }
    DemoPorts.requireFree();
    CountDownLatch stop = StopSignal.install();
    DemoFolder folder = DemoFolder.open(dir);
    System.err.println("Starting Kafka in " + SafeText.of(folder.path().toString()));
    try (EmbeddedBroker broker = new EmbeddedBroker(folder.path().resolve(DemoFolder.KAFKA))) {
      ThawConfig config = ThawConfig.load(folder.config());
      if (!folder.isLoaded()) {
        new BankLoader(config, stop).load();
        folder.markLoaded();
      }
      Optional<Balances> balances = Optional.of(config).filter(Balances::areIn).map(Balances::open);
      try (ProxyServer server = ProxyServer.start(config, true)) {
        System.out.print(WelcomeText.of(folder, config));
        keepTrading(config, balances, stop);
      }
    } catch (CancellationException e) {
      System.err.println("The bank was not fully loaded. The next start loads it again.");
    }
    System.err.println("Stopped.");
    return CommandLine.ExitCode.OK;
  }

  private int loadInto(ThawConfig config) throws InterruptedException {
    CountDownLatch stop = StopSignal.install();
    try {
      ExternalStack.load(config, stop);
    } catch (CancellationException e) {
      System.err.println("The bank was not fully loaded.");
      return CommandLine.ExitCode.SOFTWARE;
    }
    if (keepTrading) {
      keepTrading(config, Optional.empty(), stop);
    }
    return CommandLine.ExitCode.OK;
  }

  private static void keepTrading(
      ThawConfig config, Optional<Balances> balances, CountDownLatch stop)
      throws InterruptedException {
    try (Producer<String, String> producer = BankLoader.producer(config)) {
      // An id from the clock cannot repeat one of an earlier start.
      BankData bank = new BankData(System.currentTimeMillis());
      while (!stop.await(100, MILLISECONDS)) {
        long now = System.currentTimeMillis();
        ProducerRecord<String, String> transaction = bank.transaction(now, now);
        producer.send(transaction);
        balances.ifPresent(accounts -> producer.send(accounts.after(transaction)));
      }
    }
  }
}
