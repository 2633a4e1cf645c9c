package dev.thaw.codec;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.thaw.codec.registry.ApicurioClient;
import dev.thaw.codec.registry.BearerSettings;
import dev.thaw.codec.registry.ConfluentClient;
import dev.thaw.codec.registry.GlueSchemas;
import dev.thaw.codec.registry.OAuthTokens;
import dev.thaw.codec.registry.RegistryApi;
import dev.thaw.codec.registry.RegistryHttp;
import dev.thaw.codec.registry.RegistryLogin;
import dev.thaw.codec.registry.SchemaSource;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * The clients that a registry's settings call for.
 *
 * @param subjects absent for Glue, which has none
 */
record RegistryClients(SchemaSource schemas, Optional<ConfluentClient> subjects) {
  static RegistryClients of(RegistrySettings settings, Duration timeout, Ticker ticker) {
    if (settings.api() instanceof RegistryApi.Glue glue) {
      return new RegistryClients(
          new GlueSchemas(
              settings.url(),
              glue.region(),
              settings.login().map(key -> Map.entry(key.username(), key.password())),
              timeout),
          Optional.empty());
    }
    RegistryHttp http =
        new RegistryHttp(
            login(settings, timeout, ticker), settings.headers(), settings.tls(), timeout);
    if (settings.api() instanceof RegistryApi.Apicurio) {
      ApicurioClient apicurio = new ApicurioClient(settings.url(), http);
      return new RegistryClients(apicurio, Optional.of(apicurio.compatible()));
    }
    ConfluentClient confluent = new ConfluentClient(settings.url().toString(), http);
    return new RegistryClients(confluent, Optional.of(confluent));
  }

  private static Optional<RegistryLogin> login(
      RegistrySettings settings, Duration timeout, Ticker ticker) {
    BearerSettings bearer = settings.bearer().orElse(null);
    if (bearer instanceof BearerSettings.OAuth oauth) {
      return Optional.of(new OAuthTokens(oauth, timeout, ticker));
    } else if (bearer instanceof BearerSettings.Fixed fixed) {
      return Optional.of(() -> "Bearer " + fixed.token());
    }
    return settings
        .login()
        .map(user -> () -> RegistryLogin.basic(user.username(), user.password()));
  }
}
