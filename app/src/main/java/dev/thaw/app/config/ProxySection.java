package dev.thaw.app.config;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.relay.BrokerAddressing;
import dev.thaw.proxy.relay.BrokerAddressing.IdRange;
import dev.thaw.proxy.relay.ProxySettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code proxy:}. */
final class ProxySection {
  /** This is the default of a broker's socket.request.max.bytes. */
  private static final int DEFAULT_MAX_REQUEST_BYTES = 100 << 20;

  private static final String NODE = "{node}";
  private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:\\s*-\\s*(\\d{1,9}))?");
  private static final Pattern HOST =
      Pattern.compile("[\\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]+");
  private static final Pattern NAMES =
      Pattern.compile("([\\w.-]*)\\{node}([\\w.-]*)(?::([1-9]\\d{0,4}))?");

  private ProxySection() {}

  static ProxySettings read(YamlBlock root) {
    YamlBlock proxy =
        root.mapping(
            "proxy",
            "listen",
            "advertise",
            "node-ids",
            "tls",
            "lend-certificate",
            "max-request-size",
            "max-connections",
            "max-unauthenticated",
            "login-timeout",
            "idle-timeout",
            "drain-timeout");
    HostPort listen = proxy.get("listen", YamlValue::address, new HostPort("127.0.0.1", 9192));
    if (proxy.get("advertise").isEmpty() && listen.host().matches("0\\.0\\.0\\.0|[0:]+")) {
      proxy.refuse(
          "listen",
          "is on every interface, so set proxy.advertise to the host that clients should use");
    }
    boolean byName = proxy.get("advertise", YamlValue::text, "").contains(NODE);
    return new ProxySettings(
        listen,
        byName ? byName(proxy, listen) : byPort(proxy, listen),
        proxy.present("tls").map(ServerTlsSection::read),
        proxy.get("lend-certificate").map(YamlValue::flag),
        limits(proxy));
  }

  private static ProxySettings.Limits limits(YamlBlock proxy) {
    return new ProxySettings.Limits(
        proxy.get(
            "max-request-size",
            size -> (int) size.size(1 << 10, 1 << 30),
            DEFAULT_MAX_REQUEST_BYTES),
        proxy.get("max-connections", ProxySection::connections, 10_000),
        proxy.get("max-unauthenticated", ProxySection::connections, 2_000),
        proxy.get("login-timeout", ProxySection::timeout, Duration.ofSeconds(30)),
        proxy.get("idle-timeout", ProxySection::timeout, Duration.ofMinutes(10)),
        proxy.get("drain-timeout", time -> time.duration(Duration.ZERO), Duration.ofSeconds(10)));
  }

  private static int connections(YamlValue value) {
    return (int) value.count(1, 1_000_000);
  }

  private static Duration timeout(YamlValue value) {
    return value.duration(Duration.ofSeconds(1));
  }

  private static BrokerAddressing byName(YamlBlock proxy, HostPort listen) {
    YamlValue advertise = proxy.require("advertise");
    Matcher names = NAMES.matcher(advertise.text());
    int port =
        !names.matches()
            ? 0
            : names.group(3) == null ? listen.port() : Integer.parseInt(names.group(3));
    // Java's clients send no server name that lacks a dot.
    if (port == 0 || port > 65_535 || !(names.group(1) + names.group(2)).contains(".")) {
      throw advertise.expected(
          "a full host name with {node} once in it, such as b{node}.example.com:9192");
    }
    if (proxy.present("tls").isEmpty()) {
      throw advertise.error(
          "has {node}, which needs proxy.tls: only TLS tells Thaw which name a client asked for");
    }
    proxy.refuse(
        "node-ids", "cannot go with {node} in proxy.advertise: all brokers share one port");
    return new BrokerAddressing.ByName(names.group(1), names.group(2), port);
  }

  private static BrokerAddressing byPort(YamlBlock proxy, HostPort listen) {
    List<IdRange> nodeIds =
        proxy.get("node-ids", ProxySection::ranges, List.of(new IdRange(0, 99)));
    HostPort advertised = proxy.get("advertise", value -> advertised(value, listen), listen);
    long brokerPorts = nodeIds.stream().mapToLong(IdRange::size).sum();
    if (Math.max(listen.port(), advertised.port()) + brokerPorts > 65_535) {
      String higher = advertised.port() > listen.port() ? "advertise" : "listen";
      YamlValue culprit = proxy.get("node-ids").orElseGet(() -> proxy.require(higher));
      throw culprit.error("leaves no room below port 65536 for a port for each of proxy.node-ids");
    }
    return new BrokerAddressing.ByPort(advertised, nodeIds);
  }

  private static HostPort advertised(YamlValue value, HostPort listen) {
    if (HOST.matcher(value.text()).matches()) {
      return new HostPort(value.text(), listen.port());
    }
    if (!value.text().matches(".*:\\d+")) {
      throw value.expected(
          "a host, a host and a port, or a pattern such as b{node}.example.com:9192");
    }
    return value.address();
  }

  private static List<IdRange> ranges(YamlValue value) {
    List<IdRange> ranges = new ArrayList<>();
    for (YamlValue item : value.commaSeparated()) {
      Matcher range = RANGE.matcher(item.text());
      if (!range.matches()) {
        throw item.expected("ids or ranges of ids, such as 1-3, 1001-1040");
      }
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      if (last < first
          || ranges.stream().anyMatch(other -> other.first() <= last && first <= other.last())) {
        throw item.expected("ranges that run upwards and do not overlap");
      }
      ranges.add(new IdRange(first, last));
    }
    return ranges;
  }
}
