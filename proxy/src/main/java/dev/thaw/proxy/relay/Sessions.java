package dev.thaw.proxy.relay;

import dev.thaw.protocol.Address;
import dev.thaw.proxy.cluster.KafkaSettings;
import dev.thaw.proxy.route.Routes;
import dev.thaw.storage.failure.Causes;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.Channel;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** Takes each accepted client through admission and TLS to a broker, and ends them all in order. */
final class Sessions implements AutoCloseable {
  private final ProxySettings settings;
  private final boolean loginRequired;
  private final Function<Channel, Routes> routes;
  private final Supplier<CompletableFuture<?>> portsOpen;
  private final Upstream upstream;
  private final Drops drops;
  private final HostBoundLogins hostBound = new HostBoundLogins();
  private final Admission admission;
  private final Set<Connection> open = ConcurrentHashMap.newKeySet();
  private volatile boolean draining;

  /** {@code portsOpen} completes once every port that was advertised so far is open */
  Sessions(
      ProxySettings settings,
      KafkaSettings kafka,
      Function<Channel, Routes> routes,
      Supplier<CompletableFuture<?>> portsOpen,
      MeterRegistry meters) {
    this.settings = settings;
    this.loginRequired = kafka.usesSasl();
    this.routes = routes;
    this.portsOpen = portsOpen;
    this.upstream = new Upstream(kafka.relayTls(settings.lendCertificate().orElse(false)));
    this.drops = new Drops(meters);
    this.admission = new Admission(settings.limits(), drops, meters);
  }

  /** {@code brokers} gives those to try, from the name that the client asked for in TLS. */
  void accept(Channel client, Function<String, List<Address>> brokers) {
    admission
        .admit(client)
        .ifPresent(
            loggedIn -> {
              if (settings.tls().isPresent()) {
                Greeting.begin(
                    client,
                    settings.tls().get(),
                    drops,
                    name -> connect(client, brokers.apply(name), loggedIn));
              } else {
                client.config().setAutoRead(false);
                connect(client, brokers.apply(""), loggedIn);
              }
            });
  }

  /** Completes when every client has had the replies that it was owed, and is gone. */
  CompletableFuture<?> drain() {
    draining = true;
    return CompletableFuture.allOf(
        open.stream().map(Connection::drain).toArray(CompletableFuture<?>[]::new));
  }

  @Override
  public void close() {
    upstream.close();
  }

  private void connect(Channel client, List<Address> candidates, Runnable loggedIn) {
    if (candidates.isEmpty()) {
      drops.close(
          client, Drops.Reason.NO_BROKER, "it asks for a broker that the cluster has not named");
      return;
    }
    upstream
        .connect(client.eventLoop(), candidates)
        .whenCompleteAsync(
            (broker, failure) -> {
              if (failure == null) {
                start(client, broker, loggedIn);
              } else {
                drops.close(
                    client,
                    Drops.Reason.NO_BROKER,
                    "cannot reach the broker at %s: %s"
                        .formatted(
                            candidates.stream().map(Address::toString).sorted().toList(),
                            Causes.describe(failure)));
              }
            },
            client.eventLoop());
  }

  private void start(Channel client, Channel broker, Runnable loggedIn) {
    Login login = new Login(loginRequired, loggedIn, hostBound);
    client.closeFuture().addListener(closed -> login.closed());
    Connection connection =
        new Connection(client, broker, login, routes.apply(client), portsOpen, drops);
    open.add(connection);
    connection.ended().thenRun(() -> open.remove(connection));
    connection.start(settings.limits());
    Greeting.end(client);
    if (draining) {
      connection.drain();
    }
  }
}
