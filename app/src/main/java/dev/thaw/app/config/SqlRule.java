package dev.thaw.app.config;

import java.util.Locale;
import java.util.Optional;

/**
 * A topic's {@code sql:} key.
 *
 * @param name the name in SQL, if it is not derived from the topic's
 */
public record SqlRule(boolean visible, Optional<String> name, boolean skipEarlierTable) {
  static final SqlRule HIDDEN = new SqlRule(false, Optional.empty(), false);

  static SqlRule read(YamlBlock entry) {
    YamlValue value = entry.get("sql").orElse(null);
    if (value == null || !value.isBlock()) {
      return new SqlRule(value == null || value.flag(), Optional.empty(), false);
    }
    YamlBlock sql = value.mapping("name", "skip-earlier-table");
    if (entry.get("pattern").isPresent()) {
      sql.refuse("name", "cannot go with `pattern`");
    }
    return new SqlRule(
        true,
        sql.get("name").map(SqlRule::name),
        sql.get("skip-earlier-table", YamlValue::flag, false));
  }

  static String name(YamlValue value) {
    if (!value.text().matches("\\w{1,249}")) {
      throw value.expected("a name of letters, digits and underscores");
    }
    return value.text().toLowerCase(Locale.ROOT);
  }
}
