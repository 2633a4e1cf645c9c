package dev.thaw.proxy.tls;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import java.security.KeyStore;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;

/** Kafka's own TLS for clients, but with its stores read again when their files change. */
public final class ReloadingEngines implements SslEngineFactory {
  private final ThrottledLog log = new ThrottledLog(ReloadingEngines.class);
  private Map<String, Object> configs = Map.of();
  private DefaultSslEngineFactory current = new DefaultSslEngineFactory();

  @Override
  public synchronized void configure(Map<String, ?> newConfigs) {
    DefaultSslEngineFactory built = new DefaultSslEngineFactory();
    built.configure(newConfigs);
    configs = new HashMap<>(newConfigs);
    current = built;
  }

  @Override
  public synchronized SSLEngine createClientSslEngine(
      String host, int port, String identification) {
    try {
      if (current.shouldBeRebuilt(configs)) {
        configure(configs);
      }
    } catch (KafkaException e) {
      log.warn(this, "Keeping the old TLS stores for the brokers: {}", ErrorCauses.describe(e));
    }
    return current.createClientSslEngine(host, port, identification);
  }

  @Override
  public SSLEngine createServerSslEngine(String host, int port) {
    throw new UnsupportedOperationException("these engines are for clients");
  }

  @Override
  public boolean shouldBeRebuilt(Map<String, Object> next) {
    return false;
  }

  @Override
  public Set<String> reconfigurableConfigs() {
    return Set.of();
  }

  @Override
  public synchronized KeyStore keystore() {
    return current.keystore();
  }

  @Override
  public synchronized KeyStore truststore() {
    return current.truststore();
  }

  @Override
  public synchronized void close() {
    current.close();
  }
}
