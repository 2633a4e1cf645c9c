package dev.thaw.proxy.relay;

import dev.thaw.protocol.HostPort;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Says how clients reach each broker. It depends only on the node id, so all replicas agree. */
public sealed interface BrokerAddressing {
  /** Returns nothing for a broker that has no port. */
  Optional<HostPort> advertised(int nodeId);

  /** Both ends are inclusive. */
  record IdRange(int first, int last) {
    public long size() {
      return last - first + 1L;
    }
  }

  /** A port for each of {@code nodeIds}, in order, after the port of {@code bootstrap}. */
  record ByPort(HostPort bootstrap, List<IdRange> nodeIds) implements BrokerAddressing {
    @Override
    public Optional<HostPort> advertised(int nodeId) {
      long port = bootstrap.port() + 1L;
      for (IdRange range : nodeIds) {
        if (range.first <= nodeId && nodeId <= range.last) {
          return Optional.of(
              new HostPort(bootstrap.host(), Math.toIntExact(port + nodeId - range.first)));
        }
        port += range.size();
      }
      return Optional.empty();
    }
  }

  /** One TLS port, and a host name for each broker: its id between a prefix and a suffix. */
  record ByName(String prefix, String suffix, int port) implements BrokerAddressing {
    @Override
    public Optional<HostPort> advertised(int nodeId) {
      return Optional.of(new HostPort(prefix + nodeId + suffix, port));
    }

    /** Returns nothing for any other name, which is then a bootstrap address. */
    Optional<Integer> nodeId(String serverName) {
      Matcher name =
          Pattern.compile(
                  Pattern.quote(prefix) + "(\\d{1,10})" + Pattern.quote(suffix) + "\\.?",
                  Pattern.CASE_INSENSITIVE)
              .matcher(serverName);
      return name.matches()
          ? Optional.of(Long.parseLong(name.group(1)))
              .filter(id -> id <= Integer.MAX_VALUE)
              .map(Long::intValue)
          : Optional.empty();
    }
  }
}
