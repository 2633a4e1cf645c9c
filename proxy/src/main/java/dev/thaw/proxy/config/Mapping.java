package dev.thaw.proxy.config;

import java.util.Map;
import java.util.Optional;

/** A block of keys, each of them known and given once. */
record Mapping(Source source, String path, int line, Map<String, Value> entries) {

  /** The value, unless the key is absent or has none. */
  Optional<Value> get(String key) {
    return Optional.ofNullable(entries.get(key)).filter(value -> !value.isNull());
  }

  /** The value, even an empty one. */
  Optional<Value> present(String key) {
    return Optional.ofNullable(entries.get(key));
  }

  Value require(String key) {
    return get(key)
        .orElseThrow(
            () ->
                source.error(
                    present(key).map(Value::line).orElse(line), child(key) + " is required"));
  }

  /** A nested block, which is empty if it is absent. */
  Mapping mapping(String key, String... known) {
    return present(key)
        .map(value -> value.mapping(known))
        .orElse(new Mapping(source, child(key), line, Map.of()));
  }

  void refuse(String key, String reason) {
    Value value = entries.get(key);
    if (value != null) {
      throw value.error(reason);
    }
  }

  String child(String key) {
    return path.isEmpty() ? key : path + "." + key;
  }
}
