package dev.thaw.proxy.relay;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.tls.ServerTls;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Where the proxy listens, what it tells clients, and what it allows them.
 *
 * @param listen the bootstrap address
 * @param lendCertificate whether clients' connections to brokers show Thaw's own certificate
 */
public record ProxySettings(
    HostPort listen,
    BrokerAddressing addressing,
    Optional<ServerTls> tls,
    Optional<Boolean> lendCertificate,
    Limits limits) {
  /**
   * What one replica takes on.
   *
   * @param maxUnauthenticated of the connections, those that have yet to log in
   */
  public record Limits(
      int maxRequestBytes,
      int maxConnections,
      int maxUnauthenticated,
      Duration loginTimeout,
      Duration idleTimeout,
      Duration drainTimeout) {}

  public boolean reaches(int nodeId) {
    return addressing.advertised(nodeId).isPresent();
  }

  /** The port on which Thaw listens for this broker alone, if there is one. */
  public OptionalInt port(int nodeId) {
    return addressing instanceof BrokerAddressing.ByPort ports && reaches(nodeId)
        ? OptionalInt.of(
            listen.port()
                + ports.advertised(nodeId).orElseThrow().port()
                - ports.bootstrap().port())
        : OptionalInt.empty();
  }

  public static String outsideNodeIds(int nodeId) {
    return "broker %d is outside proxy.node-ids, so clients cannot reach it. Add its id to that key"
        .formatted(nodeId);
  }
}
