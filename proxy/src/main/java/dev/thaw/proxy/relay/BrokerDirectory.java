package dev.thaw.proxy.relay;

import dev.thaw.protocol.HostPort;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Where the brokers really are, and which of them a new connection is for. */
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

  /** Empty for a broker that this replica has not heard of. */
  List<HostPort> only(int nodeId) {
    return Optional.ofNullable(known.get(nodeId)).stream().toList();
  }

  /** In the order in which to try them. The configured ones take turns at being first. */
  List<HostPort> any() {
    List<HostPort> candidates = new ArrayList<>(bootstrap);
    Collections.rotate(candidates, turn.getAndIncrement() % candidates.size());
    known.values().stream().filter(broker -> !bootstrap.contains(broker)).forEach(candidates::add);
    return candidates;
  }
}
