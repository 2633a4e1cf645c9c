package dev.thaw.app.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/** A config file as it was at one moment. It holds secrets, so it has no {@code toString}. */
public final class ConfigText {
  /** A running Thaw applies changes to these keys. Any other needs a restart. */
  private static final Set<String> RELOADED = Set.of("topics", "tables", "archiver.pause");

  private final ConfigFile source;
  private final String text;

  ConfigText(ConfigFile source) {
    this.source = source;
    this.text = source.text();
  }

  YamlValue root() {
    return source.root(text);
  }

  ConfigText readAgain() {
    return new ConfigText(source);
  }

  boolean isSameAs(ConfigText other) {
    return text.equals(other.text);
  }

  /** Throws if a key that needs a restart differs from {@code earlier}. */
  void requireReloadable(ConfigText earlier) {
    Map<String, String> now = restartValues(root());
    Map<String, String> before = restartValues(earlier.root());
    List<String> changed =
        Stream.concat(now.keySet().stream(), before.keySet().stream())
            .filter(key -> !Objects.equals(now.get(key), before.get(key)))
            .distinct()
            .sorted()
            .toList();
    if (!changed.isEmpty()) {
      throw new ConfigException(
          "%s: a change to %s needs a restart"
              .formatted(source.file(), String.join(", ", changed)));
    }
  }

  /** Returns the values that need a restart, by path, with variables as they are written. */
  private static Map<String, String> restartValues(YamlValue value) {
    if (RELOADED.contains(value.path()) || value.isNull()) {
      return Map.of();
    }
    if (!value.isBlock()) {
      return Map.of(value.path(), written(value.node()));
    }
    Map<String, String> all = new HashMap<>();
    value.entries().values().forEach(entry -> all.putAll(restartValues(entry)));
    return all;
  }

  private static String written(Node node) {
    if (node instanceof SequenceNode list) {
      return list.getValue().stream().map(ConfigText::written).toList().toString();
    }
    return node instanceof ScalarNode scalar ? scalar.getValue() : "";
  }
}
