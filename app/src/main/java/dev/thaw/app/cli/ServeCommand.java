package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ProxyServer;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "serve",
    description = "Run the proxy, and the archiver for topics that have `archive:`.")
final class ServeCommand extends ConfigCommand {
  @Option(names = "--no-archive", description = "Leave archiving to another process.")
  boolean noArchive;

  @Override
  boolean run(ThawConfig config) throws InterruptedException {
    CountDownLatch stop = StopSignal.install();
    try (ProxyServer server = ProxyServer.start(config, !noArchive)) {
      System.out.printf(
          "Thaw is ready: Kafka clients on %s, HTTP on %s%n",
          config.proxy().listen(), config.http().listen());
      stop.await();
      server.drain();
    }
    return true;
  }
}
