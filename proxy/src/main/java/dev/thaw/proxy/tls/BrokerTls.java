package dev.thaw.proxy.tls;

import dev.thaw.protocol.HostPort;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.apache.kafka.common.utils.Utils;

/** TLS for the connections that carry clients' requests, from Kafka's {@code ssl.*} properties. */
public final class BrokerTls {
  private static final String KEY_STORE = "ssl.keystore.";
  private static final String ENGINES = SslConfigs.SSL_ENGINE_FACTORY_CLASS_CONFIG;

  /** A provider's own algorithm, such as SPIFFE's, finds a certificate without any key store. */
  private static final String KEY_PICKER = SslConfigs.SSL_KEYMANAGER_ALGORITHM_CONFIG;

  private final SslEngineFactory engines;
  private final String identification;

  /**
   * Unless {@code lend} is set, connections show no certificate: brokers would take Thaw's
   * certificate for the client's.
   */
  public BrokerTls(Map<String, Object> clientProperties, boolean lend) {
    Map<String, Object> properties = new HashMap<>(clientProperties);
    if (!lend) {
      properties
          .keySet()
          .removeIf(
              key -> key.startsWith(KEY_STORE) || key.equals(SslConfigs.SSL_KEY_PASSWORD_CONFIG));
      properties.remove(KEY_PICKER);
      properties.put(ENGINES, ReloadingEngines.class);
    }
    AdminClientConfig parsed = new AdminClientConfig(properties);
    Map<String, Object> configs = new HashMap<>(parsed.originals());
    configs.putAll(parsed.values());
    this.engines = Utils.newInstance(parsed.getClass(ENGINES).asSubclass(SslEngineFactory.class));
    this.engines.configure(configs);
    this.identification = parsed.getString(SslConfigs.SSL_ENDPOINT_IDENTIFICATION_ALGORITHM_CONFIG);
  }

  /** Whether these properties may make Thaw show the brokers a certificate. */
  public static boolean hasIdentity(Map<String, String> properties) {
    return Stream.of(
                SslConfigs.SSL_KEYSTORE_LOCATION_CONFIG,
                SslConfigs.SSL_KEYSTORE_KEY_CONFIG,
                ENGINES)
            .anyMatch(properties::containsKey)
        || !Set.of("SunX509", "PKIX").contains(properties.getOrDefault(KEY_PICKER, "PKIX"));
  }

  /** May read files. */
  public SSLEngine newEngine(HostPort broker) {
    return engines.createClientSslEngine(broker.host(), broker.port(), identification);
  }
}
