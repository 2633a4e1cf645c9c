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

/**
 * Takes each new client through the connection limits and TLS, connects to its broker, and starts a
 * {@link ClientConnection}.
 */
final class ClientAcceptor implements AutoCloseable {
  private final ProxySettings settings;
  private final boolean loginRequired;
  private final Function<Channel, RequestRouter> routers;
  private final Supplier<CompletableFuture<?>> portsOpen;
  private final BrokerConnector connector;
  private final ConnectionCloser closer;
  private final HostBoundLogins hostBound = new HostBoundLogins();
  private final ConnectionLimiter limiter;
  private final Set<ClientConnection> open = ConcurrentHashMap.newKeySet();
  private volatile boolean draining;

  /** {@code portsOpen} completes once every port that was advertised so far is open. */
  ClientAcceptor(
      ProxySettings settings,
      KafkaSettings kafka,
      Function<Channel, RequestRouter> routers,
      Supplier<CompletableFuture<?>> portsOpen,
      MeterRegistry meters) {
    this.settings = settings;
    this.loginRequired = kafka.usesSasl();
    this.routers = routers;
    this.portsOpen = portsOpen;
    this.connector = new BrokerConnector(kafka.relayTls(settings.lendCertificate().orElse(false)));
    this.closer = new ConnectionCloser(meters);
    this.limiter = new ConnectionLimiter(settings.limits(), closer, meters);
  }

  /**
   * {@code brokers} gives the brokers to try, from the host name that the client asked for in TLS.
   */
  void accept(Channel client, Function<String, List<HostPort>> brokers) {
    limiter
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
    connector.close();
  }

  private void connect(Channel client, List<HostPort> candidates, Runnable loggedIn) {
    if (candidates.isEmpty()) {
      closer.close(
          client,
          ConnectionCloser.Reason.NO_BROKER,
          "it asks for a broker that the cluster has not named");
      return;
    }
    connector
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
    SaslTracker sasl = new SaslTracker(loginRequired, loggedIn, hostBound);
    client.closeFuture().addListener(closed -> sasl.closed());
    ClientConnection connection =
        new ClientConnection(client, broker, sasl, routers.apply(client), portsOpen, closer);
    open.add(connection);
    connection.ended().thenRun(() -> open.remove(connection));
    connection.start(settings.limits());
    TlsHandshakeHandler.end(client);
    if (draining) {
      connection.drain();
    }
  }
}
