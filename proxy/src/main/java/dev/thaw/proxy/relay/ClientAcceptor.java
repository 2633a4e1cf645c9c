package dev.thaw.proxy.relay;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.cluster.KafkaSettings;
import dev.thaw.proxy.route.RequestRouter;
import dev.thaw.storage.failure.ErrorCauses;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.Channel;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** Takes each accepted client through admission and TLS to a broker, and ends them all in order. */
final class ClientAcceptor implements AutoCloseable {
  private final ProxySettings settings;
  private final boolean loginRequired;
  private final Function<Channel, RequestRouter> routes;
  private final Supplier<CompletableFuture<?>> portsOpen;
  private final BrokerConnector upstream;
  private final ConnectionCloser closer;
  private final HostBoundLogins hostBound = new HostBoundLogins();
  private final ConnectionLimiter admission;
  private final Set<ClientConnection> open = ConcurrentHashMap.newKeySet();
  private volatile boolean draining;

  /** {@code portsOpen} completes once every port that was advertised so far is open */
  ClientAcceptor(
      ProxySettings settings,
      KafkaSettings kafka,
      Function<Channel, RequestRouter> routes,
      Supplier<CompletableFuture<?>> portsOpen,
      MeterRegistry meters) {
    this.settings = settings;
    this.loginRequired = kafka.usesSasl();
    this.routes = routes;
    this.portsOpen = portsOpen;
    this.upstream = new BrokerConnector(kafka.relayTls(settings.lendCertificate().orElse(false)));
    this.closer = new ConnectionCloser(meters);
    this.admission = new ConnectionLimiter(settings.limits(), closer, meters);
  }

  /** {@code brokers} gives those to try, from the name that the client asked for in TLS. */
  void accept(Channel client, Function<String, List<HostPort>> brokers) {
    admission
        .admit(client)
        .ifPresent(
            loggedIn -> {
              if (settings.tls().isPresent()) {
                TlsHandshakeHandler.begin(
                    client,
                    settings.tls().get(),
                    closer,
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
        open.stream().map(ClientConnection::drain).toArray(CompletableFuture<?>[]::new));
  }

  @Override
  public void close() {
    upstream.close();
  }

  private void connect(Channel client, List<HostPort> candidates, Runnable loggedIn) {
    if (candidates.isEmpty()) {
      closer.close(
          client,
          ConnectionCloser.Reason.NO_BROKER,
          "it asks for a broker that the cluster has not named");
      return;
    }
    upstream
        .connect(client.eventLoop(), candidates)
        .whenCompleteAsync(
            (broker, failure) -> {
              if (failure == null) {
                start(client, broker, loggedIn);
              } else {
                closer.close(
                    client,
                    ConnectionCloser.Reason.NO_BROKER,
                    "cannot reach the broker at %s: %s"
                        .formatted(
                            candidates.stream().map(HostPort::toString).sorted().toList(),
                            ErrorCauses.describe(failure)));
              }
            },
            client.eventLoop());
  }

  private void start(Channel client, Channel broker, Runnable loggedIn) {
    SaslTracker login = new SaslTracker(loginRequired, loggedIn, hostBound);
    client.closeFuture().addListener(closed -> login.closed());
    ClientConnection connection =
        new ClientConnection(client, broker, login, routes.apply(client), portsOpen, closer);
    open.add(connection);
    connection.ended().thenRun(() -> open.remove(connection));
    connection.start(settings.limits());
    TlsHandshakeHandler.end(client);
    if (draining) {
      connection.drain();
    }
  }
}
