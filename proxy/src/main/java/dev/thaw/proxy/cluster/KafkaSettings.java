package dev.thaw.proxy.cluster;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.tls.BrokerTls;
import dev.thaw.proxy.tls.ReloadingEngines;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.SslConfigs;

/** The cluster, and the Kafka client properties for Thaw's own connections to it. */
public record KafkaSettings(List<HostPort> bootstrap, Map<String, String> properties) {
  private static final String REQUEST_TIMEOUT = AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG;
  private static final String API_TIMEOUT = AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG;

  public Map<String, Object> clientProperties() {
    Map<String, Object> all = new HashMap<>(properties);
    all.put(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, servers());
    all.putIfAbsent(AdminClientConfig.CLIENT_ID_CONFIG, "thaw");
    all.putIfAbsent(AdminClientConfig.ENABLE_METRICS_PUSH_CONFIG, false);
    if (usesTls()) {
      all.putIfAbsent(SslConfigs.SSL_ENGINE_FACTORY_CLASS_CONFIG, ReloadingEngines.class);
    }
    // Kafka's default of a minute is a long wait to learn of a wrong address. The two timeouts
    // must agree, so neither is set if the user set one.
    if (!all.containsKey(REQUEST_TIMEOUT) && !all.containsKey(API_TIMEOUT)) {
      all.put(REQUEST_TIMEOUT, 10_000);
      all.put(API_TIMEOUT, 15_000);
    }
    return all;
  }

  public boolean usesSasl() {
    return protocol().startsWith("SASL");
  }

  public boolean usesTls() {
    return protocol().endsWith("SSL");
  }

  /** Whether Thaw may show the brokers a certificate. */
  public boolean hasCertificate() {
    return usesTls() && BrokerTls.hasIdentity(properties);
  }

  /** Returns the TLS of the connections that carry clients' requests. */
  public Optional<BrokerTls> relayTls(boolean lendCertificate) {
    return usesTls()
        ? Optional.of(new BrokerTls(clientProperties(), lendCertificate))
        : Optional.empty();
  }

  public Admin newAdmin() {
    try {
      return Admin.create(clientProperties());
    } catch (KafkaException e) {
      throw unreachable(e);
    }
  }

  public RuntimeException unreachable(Throwable cause) {
    return new IllegalStateException("cannot reach " + this, cause);
  }

  /** Leaves out the properties, which hold secrets. */
  @Override
  public String toString() {
    return "Kafka at " + servers();
  }

  private String servers() {
    return bootstrap.stream().map(HostPort::toString).collect(Collectors.joining(","));
  }

  private String protocol() {
    return properties
        .getOrDefault(AdminClientConfig.SECURITY_PROTOCOL_CONFIG, "")
        .strip()
        .toUpperCase(Locale.ROOT);
  }
}
