package dev.thaw.perf.relay;

import io.kroxylicious.proxy.KafkaProxy;
import io.kroxylicious.proxy.config.ConfigParser;
import io.kroxylicious.proxy.internal.config.Features;
import io.kroxylicious.proxy.plugin.Plugin;
import io.kroxylicious.proxy.service.ClusterNetworkAddressConfigProvider;
import io.kroxylicious.proxy.service.ClusterNetworkAddressConfigProviderService;
import io.kroxylicious.proxy.service.HostPort;
import java.util.Optional;

/**
 * Starts Kroxylicious with no filter, on a class path of its own. Its stock gateways listen on
 * every address, so this is also the plug-in that keeps it to loopback.
 */
@Plugin(configType = KroxyliciousMain.Ports.class)
@SuppressWarnings({"deprecation", "removal"}) // Nothing else can set the address.
public final class KroxyliciousMain
    implements ClusterNetworkAddressConfigProviderService<KroxyliciousMain.Ports> {
  private static final String HOST = "127.0.0.1";

  /** The bootstrap port. The next is that of the only broker. */
  public record Ports(int first) {}

  /** Takes the broker's address and the first port. */
  public static void main(String[] arguments) throws Exception {
    ConfigParser parser = new ConfigParser();
    String config =
        """
        virtualClusters:
          - name: measured
            targetCluster: {bootstrapServers: "%s"}
            clusterNetworkAddressConfigProvider: {type: KroxyliciousMain, config: {first: %s}}
        """
            .formatted(arguments[0], arguments[1]);
    try (KafkaProxy proxy =
        new KafkaProxy(parser, parser.parseConfiguration(config), Features.defaultFeatures())) {
      proxy.startup();
      System.out.println("ready");
      proxy.block();
    }
  }

  @Override
  public ClusterNetworkAddressConfigProvider build(Ports ports) {
    return new ClusterNetworkAddressConfigProvider() {
      @Override
      public HostPort getClusterBootstrapAddress() {
        return new HostPort(HOST, ports.first);
      }

      @Override
      public HostPort getBrokerAddress(int nodeId) {
        return new HostPort(HOST, ports.first + 1);
      }

      @Override
      public Optional<String> getBindAddress() {
        return Optional.of(HOST);
      }
    };
  }
}
