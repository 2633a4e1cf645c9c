package dev.thaw.codec.decode.protobuf;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Finds messages by full name, then by the name without the package, and then by any suffix. */
public final class MessageNames<T> {
  private final String packageName;
  private final Map<String, T> byFullName = new HashMap<>();
  private final Map<String, List<T>> bySuffix = new HashMap<>();

  public MessageNames(String packageName, List<T> messages, Function<T, String> fullName) {
    this.packageName = packageName;
    for (T message : messages) {
      String name = fullName.apply(message);
      byFullName.put(name, message);
      for (int dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
        bySuffix.computeIfAbsent(name.substring(dot + 1), unused -> new ArrayList<>()).add(message);
      }
    }
  }

  /** Returns several messages if the name is a suffix that they share. */
  public List<T> matching(String name) {
    T exact = byFullName.get(byFullName.containsKey(name) ? name : packageName + "." + name);
    return exact != null ? List.of(exact) : bySuffix.getOrDefault(name, List.of());
  }
}
