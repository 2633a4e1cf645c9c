package dev.thaw.proxy.relay;

import dev.thaw.protocol.Address;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Where the brokers really are, and which of them a new connection is for. */
final class Brokers {
  private final List<Address> bootstrap;
  private final Map<Integer, Address> known = new ConcurrentHashMap<>();
  private final AtomicInteger turn = new AtomicInteger();

  Brokers(List<Address> bootstrap) {
    this.bootstrap = bootstrap;
  }

  void learn(int nodeId, Address real) {
    known.put(nodeId, real);
  }

  /** Empty for a broker that this replica has not heard of. */
  List<Address> only(int nodeId) {
    return Optional.ofNullable(known.get(nodeId)).stream().toList();
  }

  /** In the order in which to try them. The configured ones take turns at being first. */
  List<Address> any() {
    List<Address> candidates = new ArrayList<>(bootstrap);
    Collections.rotate(candidates, turn.getAndIncrement() % candidates.size());
    known.values().stream().filter(broker -> !bootstrap.contains(broker)).forEach(candidates::add);
    return candidates;
  }
}
