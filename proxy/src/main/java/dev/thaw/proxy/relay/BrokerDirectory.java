package dev.thaw.proxy.relay;

import dev.thaw.protocol.HostPort;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Knows the brokers' real addresses, and which of them to try for a new connection. */
final class BrokerDirectory {
  private final List<HostPort> bootstrap;
  private final Map<Integer, HostPort> known = new ConcurrentHashMap<>();
  private final AtomicInteger turn = new AtomicInteger();

  BrokerDirectory(List<HostPort> bootstrap) {
    this.bootstrap = bootstrap;
  }

  void learn(int nodeId, HostPort real) {
    known.put(nodeId, real);
  }

  /** Returns nothing for a broker that this replica has not heard of. */
  List<HostPort> only(int nodeId) {
    return Optional.ofNullable(known.get(nodeId)).stream().toList();
  }

  /** Returns all brokers in the order to try them. The configured ones rotate in first place. */
  List<HostPort> any() {
    List<HostPort> candidates = new ArrayList<>(bootstrap);
    Collections.rotate(candidates, turn.getAndIncrement() % candidates.size());
    known.values().stream().filter(broker -> !bootstrap.contains(broker)).forEach(candidates::add);
    return candidates;
  }
}
