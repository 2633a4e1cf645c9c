package dev.thaw.app.config;

import dev.thaw.app.http.HttpSettings;
import dev.thaw.app.http.rest.CatalogAuthenticator;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.sql.settings.HotLimits;
import dev.thaw.storage.sql.settings.SqlSettings;
import dev.thaw.storage.table.catalog.CatalogSettings;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** Reads {@code sql:}. */
final class SqlSection {
  private static final Duration MIN_KEEP = Duration.ofSeconds(4);
  private static final Duration MAX_KEEP = Duration.ofDays(7);
  private static final int MIN_TOKEN_LENGTH = 8;

  private final boolean enabled;
  private final YamlBlock sql;

  SqlSection(YamlBlock root) {
    Optional<YamlValue> flag = root.get("sql").filter(value -> !value.isBlock());
    enabled = flag.map(YamlValue::flag).orElse(true);
    sql =
        flag.isPresent()
            ? new YamlBlock(root.source(), "sql", root.line(), Map.of())
            : root.mapping(
                "sql", "token", "scratch", "keep-scratch", "max-hot-records", "max-hot-size");
  }

  CatalogAuthenticator authenticator(HttpSettings http) {
    // An empty token is an error rather than no token: it may come from an empty variable.
    return new CatalogAuthenticator(
        enabled, sql.present("token").map(SqlSection::token), http.isLoopback());
  }

  SqlSettings settings(CatalogSettings catalog) {
    HotLimits defaults = HotLimits.DEFAULTS;
    return new SqlSettings(
        sql.get("scratch").map(CatalogSection::absoluteFolder).or(catalog::warehouseFolder),
        sql.get("keep-scratch", SqlSection::keep, SqlSettings.DEFAULT_KEEP),
        new HotLimits(
            sql.get("max-hot-records", max -> max.count(1, Long.MAX_VALUE), defaults.records()),
            sql.get("max-hot-size", max -> max.size(1 << 10, Long.MAX_VALUE), defaults.bytes())));
  }

  private static Duration keep(YamlValue value) {
    Duration keep = value.duration(MIN_KEEP);
    if (keep.compareTo(MAX_KEEP) > 0) {
      throw value.expected("at most 7d");
    }
    return keep;
  }

  private static String token(YamlValue value) {
    String token = value.text();
    SafeText.hide(token);
    if (!token.matches("[!-~]{%d,1024}".formatted(MIN_TOKEN_LENGTH))) {
      throw value.error(
          "must be %d to 1024 ASCII letters, digits or signs, without spaces"
              .formatted(MIN_TOKEN_LENGTH));
    }
    return token;
  }
}
