package dev.thaw.app.config;

import dev.thaw.app.http.HttpSettings;
import dev.thaw.app.http.rest.CatalogAuthenticator;
import dev.thaw.codec.RegistrySettings;
import dev.thaw.proxy.cluster.KafkaSettings;
import dev.thaw.proxy.relay.ProxySettings;
import dev.thaw.proxy.route.served.ColdReadQuota;
import dev.thaw.storage.archive.settings.ArchiverGroupSettings;
import dev.thaw.storage.replay.settings.ReplaySettings;
import dev.thaw.storage.safety.claims.DeploymentIdentity;
import dev.thaw.storage.sql.settings.SqlListing;
import dev.thaw.storage.sql.settings.SqlSettings;
import dev.thaw.storage.table.catalog.CatalogSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A whole config file, checked and immutable. docs/configuration.md describes every key. Each block
 * has a reader, such as {@link ProxySection}, that builds the settings of the package which uses
 * it. A mistake is a {@link ConfigException} that names the file, the line and the cause.
 *
 * @param revision how many times the file has been reloaded
 */
public record ThawConfig(
    Path file,
    ConfigText text,
    int revision,
    KafkaSettings kafka,
    ProxySettings proxy,
    HttpSettings http,
    CatalogSettings catalog,
    ReplaySettings replay,
    ColdReadQuota.Limits coldLimits,
    Optional<RegistrySettings> registry,
    ArchiverGroupSettings archiver,
    TopicRules topics,
    SqlSettings sql,
    CatalogAuthenticator authenticator,
    SqlListing listing) {

  public static ThawConfig load(Path file) {
    return load(file, System.getenv());
  }

  public static ThawConfig load(Path file, Map<String, String> environment) {
    return read(file, new ConfigText(new ConfigFile(file, environment)));
  }

  public DeploymentIdentity deployment() {
    return DeploymentIdentity.of(catalog, archiver.namespace(), archiver.groupId());
  }

  /** Throws if the proxy could give clients Thaw's identity without having been told to. */
  public void requireServable() {
    if (kafka.hasCertificate() && proxy.lendCertificate().isEmpty()) {
      throw new ConfigException(
          file
              + ": kafka.properties gives Thaw a client certificate, so set proxy.lend-certificate."
              + " With false, only Thaw's own connections show it. With true, the brokers take"
              + " every client that does not log in by SASL for Thaw");
    }
  }

  /** Describes the settings that are allowed, but seldom meant. */
  public List<String> warnings() {
    List<String> found = new ArrayList<>();
    if (kafka.usesTls()
        && proxy.tls().isEmpty()
        && !HttpSettings.isLoopback(proxy.listen().host())) {
      found.add(
          "Thaw reaches the brokers with TLS, but clients' logins and records reach Thaw in the"
              + " clear. Set proxy.tls");
    }
    if (kafka.hasCertificate() && proxy.lendCertificate().orElse(false) && !kafka.usesSasl()) {
      found.add("proxy.lend-certificate gives every client of the proxy all of Thaw's rights");
    }
    return found;
  }

  /** Returns this config with the topics and tables of {@code changed}. Refuses other changes. */
  ThawConfig reloaded(ConfigText changed) {
    ThawConfig next = read(file, changed);
    changed.requireReloadable(text);
    return new ThawConfig(
        file,
        changed,
        revision + 1,
        kafka,
        proxy,
        http,
        catalog,
        replay,
        coldLimits,
        registry,
        archiver,
        next.topics,
        sql,
        authenticator,
        next.listing);
  }

  private static ThawConfig read(Path file, ConfigText text) {
    YamlBlock root =
        text.root()
            .mapping(
                "kafka",
                "proxy",
                "http",
                "catalog",
                "replay",
                "namespace",
                "schema-registry",
                "archiver",
                "sql",
                "topics",
                "tables");
    Optional<RegistrySettings> registry = RegistrySection.read(root);
    Optional<YamlValue> catalog = root.get("catalog");
    ProxySettings proxy = ProxySection.read(root);
    HttpSettings http = HttpSection.read(root);
    KafkaSettings kafka = KafkaSection.read(root);
    YamlBlock archiver = root.mapping("archiver", "group-id", "pause");
    ReplaySection replay = new ReplaySection(root);
    TopicRules topics =
        TopicsSection.read(
            root, catalog.isPresent(), registry.isPresent(), ArchiveSection.paused(archiver));
    CatalogSettings catalogSettings =
        catalog
            .map(CatalogSection::read)
            .orElse(CatalogSettings.embedded(root.source().resolve("data")));
    SqlSection sql = new SqlSection(root);
    SqlSettings sqlSettings = sql.settings(catalogSettings);
    return new ThawConfig(
        file,
        text,
        0,
        kafka,
        proxy,
        http,
        catalogSettings,
        replay.settings(sqlSettings.scratch()),
        replay.limits(),
        registry,
        new ArchiverGroupSettings(
            archiver.get("group-id").map(YamlValue::text), topics.namespace()),
        topics,
        sqlSettings,
        sql.authenticator(http),
        ListingSection.read(root, topics));
  }
}
