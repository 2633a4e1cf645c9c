package dev.thaw.app.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** A YAML mapping. Each of its keys is known, and is given once. */
record YamlBlock(ConfigFile source, String path, int line, Map<String, YamlValue> entries) {

  /** Returns the value, unless the key is absent or has none. */
  Optional<YamlValue> get(String key) {
    return Optional.ofNullable(entries.get(key)).filter(value -> !value.isNull());
  }

  <T> T get(String key, Function<YamlValue, T> reader, T fallback) {
    return get(key).map(reader).orElse(fallback);
  }

  /** Returns the value, even an empty one. */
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

  /** Returns a nested block, which is empty if the key is absent. */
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

  void refuse(List<String> keys, String reason) {
    keys.forEach(key -> refuse(key, reason));
  }

  String child(String key) {
    return path.isEmpty() ? key : path + "." + key;
  }
}
