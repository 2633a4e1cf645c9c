package dev.thaw.app.config;

import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.framing.ApicurioIds;
import dev.thaw.codec.registry.ApicurioClient;
import dev.thaw.codec.registry.BearerSettings;
import dev.thaw.codec.registry.RegistryApi;
import dev.thaw.proxy.tls.TlsFiles;
import dev.thaw.storage.failure.ErrorCauses;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/** Reads {@code schema-registry:}. */
final class RegistrySection {
  private RegistrySection() {}

  static Optional<RegistrySettings> read(YamlBlock root) {
    return root.get("schema-registry")
        .map(
            value ->
                value.mapping(
                    "url",
                    "context",
                    "use-id",
                    "glue",
                    "username",
                    "password",
                    "token",
                    "oauth",
                    "logical-cluster",
                    "identity-pool",
                    "tls"))
        .map(
            registry -> registry.present("glue").isPresent() ? glue(registry) : overHttp(registry));
  }

  private static RegistrySettings overHttp(YamlBlock registry) {
    URI url = url(registry.require("url"));
    Map<String, String> headers = new HashMap<>();
    registry
        .get("logical-cluster")
        .ifPresent(id -> headers.put("target-sr-cluster", header(id, id.text())));
    registry
        .get("identity-pool")
        .ifPresent(id -> headers.put("Confluent-Identity-Pool-Id", header(id, id.text())));
    return new RegistrySettings(
        url,
        login(registry, "username", "password"),
        tls(registry, url),
        bearer(registry),
        Map.copyOf(headers),
        api(registry, url));
  }

  private static RegistryApi api(YamlBlock registry, URI url) {
    if (!ApicurioClient.isOwnApi(url)) {
      registry.refuse("use-id", "goes only with a url that ends in /apis/registry/v2 or v3");
      return new RegistryApi.Confluent(registry.get("context").map(RegistrySection::context));
    }
    registry.refuse("context", "goes only with Confluent's API");
    if (registry.get("use-id").isEmpty()) {
      registry.refuse(
          "url",
          "is Apicurio's own API, so `use-id` must say which id producers put before a record:"
              + " global, content or by-size");
    }
    return new RegistryApi.Apicurio(registry.require("use-id").choice(ApicurioIds.class));
  }

  private static String context(YamlValue value) {
    if (!value.text().matches("[\\w.-]+")) {
      throw value.expected("the name of a context, such as .staging, or . for the default one");
    }
    return value.text().replaceFirst("^\\.", "");
  }

  private static RegistrySettings glue(YamlBlock registry) {
    for (String key : registry.entries().keySet()) {
      if (!key.equals("glue") && !key.equals("url")) {
        registry.refuse(key, "does not go with `glue`");
      }
    }
    YamlBlock glue = registry.mapping("glue", "region", "access-key-id", "secret-access-key");
    YamlValue region = glue.require("region");
    if (!region.text().matches("[a-z]+(-[a-z0-9]+)+")) {
      throw region.expected("a region, such as eu-west-1");
    }
    String domain = region.text().startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    URI regional = URI.create("https://glue.%s.%s".formatted(region.text(), domain));
    RegistrySettings settings =
        new RegistrySettings(
            registry.get("url", RegistrySection::url, regional),
            login(glue, "access-key-id", "secret-access-key"),
            Optional.empty(),
            Optional.empty(),
            Map.of(),
            new RegistryApi.Glue(region.text()));
    if (!RegistryApi.Glue.hasJars()) {
      registry.refuse(
          "glue",
          "needs the jars in lib/aws, which are missing. Restore that folder from Thaw's release");
    }
    return settings;
  }

  private static Optional<BearerSettings> bearer(YamlBlock registry) {
    List<YamlValue> ways =
        Stream.of("username", "token", "oauth").flatMap(key -> registry.get(key).stream()).toList();
    if (ways.size() > 1) {
      throw ways.get(1).error("is a second way to log in. Set one of username, token and oauth");
    }
    return registry
        .get("token")
        .<BearerSettings>map(token -> new BearerSettings.Fixed(header(token, token.secret())))
        .or(() -> registry.get("oauth").map(RegistrySection::oauth));
  }

  private static BearerSettings oauth(YamlValue value) {
    YamlBlock oauth = value.mapping("token-url", "client-id", "client-secret", "scope", "tls");
    YamlValue given = oauth.require("token-url");
    // Some issuers need the slash at the end of the URL, which url() removes.
    URI url = URI.create(url(given) + (given.text().endsWith("/") ? "/" : ""));
    return new BearerSettings.OAuth(
        url,
        oauth.require("client-id").text(),
        oauth.require("client-secret").secret(),
        oauth.get("scope").map(YamlValue::text),
        tls(oauth, url));
  }

  private static String header(YamlValue value, String text) {
    if (!BearerSettings.fitsAHeader(text)) {
      throw value.error("must be one word of ASCII");
    }
    return text;
  }

  /** No message quotes the URL, since it may hold a password. */
  private static URI url(YamlValue value) {
    String text = value.text();
    if (text.contains("@")) {
      throw value.error("must hold no credentials. Use `username` and `password`");
    }
    try {
      URI url = new URI(text.replaceFirst("/+$", ""));
      if (text.matches("(?i)https?://[^?#,]+")
          && url.getHost() != null
          && url.getPort() <= 65_535) {
        return url;
      }
    } catch (URISyntaxException e) {
      throw value.error("is not a URL: " + e.getReason());
    }
    throw value.error("must be one http or https URL, such as http://localhost:8081");
  }

  private static Optional<RegistrySettings.Login> login(
      YamlBlock block, String name, String secret) {
    if (block.get(name).isEmpty() && block.get(secret).isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new RegistrySettings.Login(block.require(name).text(), block.require(secret).secret()));
  }

  private static Optional<SSLContext> tls(YamlBlock block, URI url) {
    Optional<YamlValue> tls = block.get("tls");
    if (tls.isPresent() && !url.getScheme().equalsIgnoreCase("https")) {
      throw tls.get().error("needs a url that starts with https://");
    }
    return tls.map(RegistrySection::tls);
  }

  private static SSLContext tls(YamlValue value) {
    YamlBlock tls =
        value.mapping("trust-store", "trust-store-password", "key-store", "key-store-password");
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(
          tls.get("key-store").map(file -> identity(file, tls)).orElse(null),
          tls.get("trust-store").map(file -> trust(file, tls)).orElse(null),
          null);
      return context;
    } catch (GeneralSecurityException e) {
      throw value.error("cannot be used: " + ErrorCauses.describe(e));
    }
  }

  private static TrustManager[] trust(YamlValue file, YamlBlock tls) {
    Optional<String> password = tls.get("trust-store-password").map(YamlValue::secret);
    try {
      return TlsFiles.trust(file.toPath(), password);
    } catch (IOException | GeneralSecurityException e) {
      throw unreadable(file, "PEM, PKCS12 or JKS", e);
    }
  }

  private static KeyManager[] identity(YamlValue file, YamlBlock tls) {
    String password = tls.require("key-store-password").secret();
    try {
      return TlsFiles.identity(file.toPath(), password);
    } catch (IOException | GeneralSecurityException e) {
      throw unreadable(file, "PKCS12 or JKS", e);
    }
  }

  private static ConfigException unreadable(YamlValue file, String kinds, Exception cause) {
    return file.error(
        "cannot read %s as %s: %s".formatted(file.toPath(), kinds, ConfigFile.problem(cause)));
  }
}
