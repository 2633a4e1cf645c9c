package dev.thaw.app.config;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.cluster.KafkaSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.SslConfigs;

/** Reads {@code kafka:}. */
final class KafkaSection {
  private static final Set<String> PATHS =
      Set.of(SslConfigs.SSL_KEYSTORE_LOCATION_CONFIG, SslConfigs.SSL_TRUSTSTORE_LOCATION_CONFIG);

  private KafkaSection() {}

  static KafkaSettings read(YamlBlock root) {
    YamlBlock kafka = root.mapping("kafka", "bootstrap", "properties");
    List<HostPort> servers =
        kafka.require("bootstrap").commaSeparated().stream().map(YamlValue::address).toList();
    Map<String, String> properties = new HashMap<>();
    Map<String, YamlValue> given = kafka.get("properties", YamlValue::properties, Map.of());
    given.forEach(
        (key, value) -> {
          String text =
              PATHS.contains(key) ? ServerTlsSection.path(value).toString() : value.rawText();
          check(key, text, value);
          properties.put(key, text);
        });
    return new KafkaSettings(servers, properties);
  }

  /** Kafka's client would refuse a bad value later, but could not name its line. */
  private static void check(String key, String text, YamlValue value) {
    ConfigDef.ConfigKey known = ConsumerConfig.configDef().configKeys().get(key);
    try {
      Object parsed = known == null ? null : ConfigDef.parseType(key, text, known.type);
      if (known != null && known.validator != null) {
        known.validator.ensureValid(key, parsed);
      }
    } catch (org.apache.kafka.common.config.ConfigException e) {
      throw value.error("is refused by Kafka: " + e.getMessage());
    }
  }
}
