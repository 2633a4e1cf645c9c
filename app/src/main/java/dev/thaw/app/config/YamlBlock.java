package dev.thaw.app.config;

import java.util.Map;
import java.util.Optional;

/** A block of keys, each of them known and given once. */
record YamlBlock(ConfigFile source, String path, int line, Map<String, YamlValue> entries) {

  /** The value, unless the key is absent or has none. */
  Optional<YamlValue> get(String key) {
    return Optional.ofNullable(entries.get(key)).filter(value -> !value.isNull());
  }

  /** The value, even an empty one. */
  Optional<YamlValue> present(String key) {
    return Optional.ofNullable(entries.get(key));
  }

  YamlValue require(String key) {
    return get(key)
        .orElseThrow(
            () ->
                source.error(
                    present(key).map(YamlValue::line).orElse(line), child(key) + " is required"));
  }

  /** A nested block, which is empty if it is absent. */
  YamlBlock mapping(String key, String... known) {
    return present(key)
        .map(value -> value.mapping(known))
        .orElse(new YamlBlock(source, child(key), line, Map.of()));
  }

  void refuse(String key, String reason) {
    YamlValue value = entries.get(key);
    if (value != null) {
      throw value.error(reason);
    }
  }

  String child(String key) {
    return path.isEmpty() ? key : path + "." + key;
  }
}
