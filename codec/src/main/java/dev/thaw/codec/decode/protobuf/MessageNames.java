package dev.thaw.codec.decode.protobuf;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Finds a file's messages by name. A full name counts first, then one without the package, and then
 * any ending.
 */
public final class MessageNames<T> {
  private final String packageName;
  private final Map<String, T> byFullName = new HashMap<>();
  private final Map<String, List<T>> byEnding = new HashMap<>();

  public MessageNames(String packageName, List<T> messages, Function<T, String> fullName) {
    this.packageName = packageName;
    for (T message : messages) {
      String name = fullName.apply(message);
      byFullName.put(name, message);
      for (int dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
        byEnding.computeIfAbsent(name.substring(dot + 1), unused -> new ArrayList<>()).add(message);
      }
    }
  }

  /** More than one if the name is an ending that several have. */
  public List<T> matching(String name) {
    T exact = byFullName.get(byFullName.containsKey(name) ? name : packageName + "." + name);
    return exact != null ? List.of(exact) : byEnding.getOrDefault(name, List.of());
  }
}
