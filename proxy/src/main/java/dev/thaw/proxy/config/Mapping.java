package dev.thaw.proxy.config;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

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

  static String nearest(String word, Collection<String> known) {
    String lowerCase = word.toLowerCase(Locale.ROOT);
    return Collections.min(
        known, Comparator.comparingInt(candidate -> editDistance(lowerCase, candidate)));
  }

  private static int editDistance(String from, String to) {
    int[] costs = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 1; i <= from.length(); i++) {
      int diagonal = costs[0];
      costs[0] = i;
      for (int j = 1; j <= to.length(); j++) {
        int replace = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
        diagonal = costs[j];
        costs[j] = Math.min(replace, 1 + Math.min(costs[j], costs[j - 1]));
      }
    }
    return costs[to.length()];
  }
}
