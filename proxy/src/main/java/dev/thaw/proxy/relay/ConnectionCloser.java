package dev.thaw.proxy.relay;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.failure.ThrottledLog;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.Channel;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** Logs and counts the connections that Thaw ends of its own accord. */
final class ConnectionCloser {
  /** These names are a metric's labels, in lower case with dashes. */
  enum Reason {
    MAX_CONNECTIONS,
    MAX_UNAUTHENTICATED,
    LOGIN_TIMEOUT,
    IDLE,
    STALLED,
    TLS,
    NO_BROKER,
    ERROR
  }

  private final ThrottledLog log = new ThrottledLog(RelayServer.class);
  private final Map<Reason, Counter> counters = new EnumMap<>(Reason.class);

  ConnectionCloser(MeterRegistry meters) {
    for (Reason reason : Reason.values()) {
      counters.put(
          reason,
          meters.counter(
              "thaw.connections.dropped",
              "reason",
              reason.name().toLowerCase(Locale.ROOT).replace('_', '-')));
    }
  }

  void note(Channel client, Reason reason, String cause) {
    requireNonNull(counters.get(reason)).increment();
    if (reason != Reason.IDLE) {
      // The throttle ignores numbers, or each made-up frame size would get a line.
      log.warn(
          reason == Reason.NO_BROKER ? cause : cause.replaceAll("\\d", ""),
          "Closing the connection from {}: {}",
          client.remoteAddress(),
          cause);
    }
  }

  void close(Channel client, Reason reason, String cause) {
    note(client, reason, cause);
    client.close();
  }
}
