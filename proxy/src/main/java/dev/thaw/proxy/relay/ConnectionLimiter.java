package dev.thaw.proxy.relay;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.Channel;
import io.netty.util.concurrent.Future;
import java.util.Optional;
import java.util.concurrent.Semaphore;

/** Limits the number of connections, and of those that have not logged in yet. */
final class ConnectionLimiter {
  private final ProxySettings.Limits limits;
  private final ConnectionCloser closer;
  private final Semaphore connections;
  private final Semaphore unauthenticated;

  ConnectionLimiter(ProxySettings.Limits limits, ConnectionCloser closer, MeterRegistry meters) {
    this.limits = limits;
    this.closer = closer;
    this.connections = new Semaphore(limits.maxConnections());
    this.unauthenticated = new Semaphore(limits.maxUnauthenticated());
    Gauge.builder(
            "thaw.connections",
            connections,
            free -> limits.maxConnections() - free.availablePermits())
        .register(meters);
    Gauge.builder(
            "thaw.connections.unauthenticated",
            unauthenticated,
            free -> limits.maxUnauthenticated() - free.availablePermits())
        .register(meters);
  }

  /** Returns what to run once the client has logged in, or closes a connection that has no room. */
  Optional<Runnable> admit(Channel client) {
    if (!connections.tryAcquire()) {
      closer.close(
          client,
          ConnectionCloser.Reason.MAX_CONNECTIONS,
          "there are %d already. Raise proxy.max-connections".formatted(limits.maxConnections()));
      return Optional.empty();
    }
    client.closeFuture().addListener(closed -> connections.release());
    if (!unauthenticated.tryAcquire()) {
      closer.close(
          client,
          ConnectionCloser.Reason.MAX_UNAUTHENTICATED,
          "%d others have yet to log in. Raise proxy.max-unauthenticated"
              .formatted(limits.maxUnauthenticated()));
      return Optional.empty();
    }
    Future<?> deadline =
        client
            .eventLoop()
            .schedule(
                () ->
                    closer.close(
                        client,
                        ConnectionCloser.Reason.LOGIN_TIMEOUT,
                        "it did not log in, or send a request, within proxy.login-timeout"),
                limits.loginTimeout().toMillis(),
                MILLISECONDS);
    // The deadline completes exactly once, whether it runs or is cancelled.
    deadline.addListener(ended -> unauthenticated.release());
    client.closeFuture().addListener(closed -> deadline.cancel(false));
    return Optional.of(() -> deadline.cancel(false));
  }
}
