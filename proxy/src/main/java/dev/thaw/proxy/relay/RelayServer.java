package dev.thaw.proxy.relay;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.protocol.BrokerAddresses;
import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.cluster.KafkaSettings;
import dev.thaw.proxy.route.RequestRouter;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The proxy's Kafka ports: the bootstrap port and, unless TLS host names tell the brokers apart,
 * one for each broker. It owns the event loops, and hands each new socket to {@link
 * ClientAcceptor}. A broker's port is open before any reply that names it is sent.
 */
public final class RelayServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RelayServer.class);

  private final ThrottledLog log = new ThrottledLog(RelayServer.class);
  private final ProxySettings settings;
  private final BrokerDirectory brokers;
  private final ClientAcceptor acceptor;
  private final InetSocketAddress listen;
  private final EventLoopGroup loops =
      new MultiThreadIoEventLoopGroup(
          Runtime.getRuntime().availableProcessors(),
          new DefaultThreadFactory("thaw-relay"),
          NioIoHandler.newFactory());

  private final Map<Integer, CompletableFuture<Channel>> listeners = new ConcurrentHashMap<>();

  private volatile CompletableFuture<?> binding = completedFuture(true);
  private boolean draining;

  public RelayServer(
      ProxySettings settings, KafkaSettings kafka, RouteContext context, MeterRegistry meters) {
    BrokerAddresses addresses = new BrokerAddresses(this::advertise);
    this.settings = settings;
    this.brokers = new BrokerDirectory(kafka.bootstrap());
    this.acceptor =
        new ClientAcceptor(
            settings,
            kafka,
            client -> new RequestRouter(context, addresses, client.eventLoop(), host(client)),
            () -> binding,
            meters);
    this.listen = new InetSocketAddress(settings.listen().host(), settings.listen().port());
  }

  public CompletableFuture<?> openBootstrapPort() {
    return bind(
        listen.getPort(),
        name ->
            settings.addressing() instanceof BrokerAddressing.ByName names
                ? names.nodeId(name).map(brokers::only).orElseGet(brokers::any)
                : brokers.any());
  }

  /** Notes where a broker is, and opens its port if it has one that is not open yet. */
  public CompletableFuture<?> serveBroker(int nodeId, HostPort real) {
    if (!settings.reaches(nodeId)) {
      return failedFuture(new IllegalStateException(ProxySettings.outsideNodeIds(nodeId)));
    }
    brokers.learn(nodeId, real);
    OptionalInt port = settings.port(nodeId);
    if (port.isEmpty()) {
      return completedFuture(true);
    }
    CompletableFuture<Channel> listener = listeners.get(port.getAsInt());
    return listener != null && !listener.isCompletedExceptionally()
        ? listener
        : bind(port.getAsInt(), name -> brokers.only(nodeId));
  }

  public void serveBrokerOrWarn(int nodeId, HostPort real) {
    serveBroker(nodeId, real)
        .whenComplete(
            (open, failure) -> {
              if (failure != null) {
                log.warn(
                    nodeId, "Cannot serve broker {}: {}", nodeId, ErrorCauses.describe(failure));
              }
            });
  }

  /** Takes no more connections or requests, and waits until those under way are answered. */
  public void drain() {
    synchronized (this) {
      draining = true;
      listeners.values().forEach(listener -> listener.thenAccept(Channel::close));
    }
    boolean done =
        acceptor
            .drain()
            .thenApply(ended -> true)
            .completeOnTimeout(false, settings.limits().drainTimeout().toMillis(), MILLISECONDS)
            .join();
    if (!done) {
      LOG.warn("Closing connections that still wait for replies after proxy.drain-timeout");
    }
  }

  @Override
  public void close() {
    loops.shutdownGracefully(0, 5, SECONDS).syncUninterruptibly();
    acceptor.close();
  }

  private synchronized CompletableFuture<?> bind(
      int port, Function<String, List<HostPort>> candidates) {
    if (draining) {
      return completedFuture(true);
    }
    CompletableFuture<Channel> listener = listeners.get(port);
    if (listener == null || listener.isCompletedExceptionally()) {
      InetSocketAddress address =
          port == listen.getPort() ? listen : new InetSocketAddress(listen.getAddress(), port);
      listener = PortBinder.bind(loops, address, client -> acceptor.accept(client, candidates));
      listeners.put(port, listener);
      binding = CompletableFuture.allOf(binding, listener).exceptionally(failure -> null);
    }
    return listener;
  }

  private Optional<HostPort> advertise(int nodeId, HostPort real) {
    serveBrokerOrWarn(nodeId, real);
    return settings.addressing().advertised(nodeId);
  }

  private static String host(Channel client) {
    return client.remoteAddress() instanceof InetSocketAddress peer
        ? peer.getAddress().getHostAddress()
        : "";
  }
}
