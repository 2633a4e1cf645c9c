package dev.thaw.storage.replay.settings;

import dev.thaw.codec.format.PayloadFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;

/** A topic's {@code rebuild:} block. */
public record RebuildSettings(Optional<PayloadRule> key, Optional<PayloadRule> value) {
  /** What a table topic has unless it says otherwise. */
  public static final RebuildSettings FLAT_JSON =
      new RebuildSettings(Optional.empty(), Optional.of(PayloadRule.of(PayloadFormat.JSON)));

  /**
   * How to make a key, or a value.
   *
   * @param columns the columns to make it from, or none for those that the layout names
   * @param prefix whether the registry's magic byte and schema id come first
   */
  public record PayloadRule(
      Optional<PayloadFormat> format,
      Optional<String> subject,
      OptionalInt schemaId,
      Optional<String> message,
      List<String> columns,
      boolean prefix) {
    public static final PayloadRule DEFAULT =
        new PayloadRule(
            Optional.empty(),
            Optional.empty(),
            OptionalInt.empty(),
            Optional.empty(),
            List.of(),
            true);

    public static PayloadRule of(PayloadFormat format) {
      return DEFAULT.as(format, OptionalInt.empty());
    }

    public PayloadRule as(PayloadFormat newFormat, OptionalInt newSchemaId) {
      return new PayloadRule(
          Optional.of(newFormat), subject, newSchemaId, message, columns, prefix);
    }

    public PayloadRule withColumns(List<String> names) {
      return new PayloadRule(format, subject, schemaId, message, names, prefix);
    }

    private void list(String side, Map<String, String> settings) {
      format.ifPresent(given -> settings.put(side + "format", given.toString()));
      message.ifPresent(given -> settings.put(side + "message", given));
      if (!columns.isEmpty()) {
        settings.put(side + "columns", String.join(",", columns));
      }
      if (!prefix) {
        settings.put(side + "prefix", "false");
      }
    }
  }

  /** Lists what is set, and may not change under a topic. A schema id may. */
  public Map<String, String> fixedSettings() {
    Map<String, String> settings = new TreeMap<>();
    key.ifPresent(rule -> rule.list("rebuild.key.", settings));
    value.ifPresent(rule -> rule.list("rebuild.value.", settings));
    return settings;
  }

  public RebuildSettings orFlatJson() {
    return new RebuildSettings(key, value.or(FLAT_JSON::value));
  }
}
