package dev.thaw.codec.columns.table;

import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.value.DeclaredValue;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;

/** Tells the JSON objects whose keys are data, such as ids, from those whose keys are fields. */
final class MapKeyDetector {
  private static final Pattern DIGITS = Pattern.compile("\\d");
  private static final int SOME_NUMBERED_KEYS = 8;
  private static final int MANY_NUMBERED_KEYS = 32;
  private static final int MANY_WORDS = 100;

  /** Matches a number, a date, an IP address, a UUID or a hash, an email address or a URL. */
  private static final Pattern NO_NAME =
      Pattern.compile(
          "-?\\d[\\d\\-:.+TZ ]*|[\\p{XDigit}-]{24,}|[^@\\s]+@[^@\\s.]+\\.\\S+|\\w+://.*");

  private MapKeyDetector() {}

  /**
   * Decides from a sample of objects, and from the columns that earlier objects were given.
   *
   * @param values what each key has in {@code objects} objects
   * @param columns the type of each key that has a column
   */
  static boolean areData(Map<String, List<Object>> values, int objects, Map<String, Type> columns) {
    if (columns.keySet().containsAll(values.keySet())) {
      return false;
    }
    Set<String> keys = new HashSet<>(values.keySet());
    keys.addAll(columns.keySet());
    if (keys.size() >= FieldLimits.MAX_KEYS) {
      return true;
    }
    List<Object> all = values.values().stream().flatMap(List::stream).toList();
    if (all.stream().anyMatch(DeclaredValue.class::isInstance)) {
      return false;
    }
    // Most objects have most of their fields, but few of all the ids that there are.
    double density = (double) all.size() / objects / keys.size();
    long numbered = numbered(keys);
    return keys.stream()
            .allMatch(
                key ->
                    key.length() <= FieldLimits.MAX_NAME_LENGTH && NO_NAME.matcher(key).matches())
        || (numbered > MANY_NUMBERED_KEYS && numbered > keys.size() / 2 && density <= 0.25)
        || (keys.size() > MANY_WORDS
            && density <= 0.1
            && ValueKind.count(all, columns.values()) == 1);
  }

  /**
   * Whether a struct's fields resemble the new keys. If they do not, it is an ordinary struct, and
   * the new keys are from a few odd objects.
   */
  static boolean areAlike(Map<String, Type> fields, Set<String> keys) {
    Set<String> stems =
        keys.stream()
            .filter(key -> !fields.containsKey(key))
            .map(MapKeyDetector::stem)
            .collect(toSet());
    boolean isOfOneKind = ValueKind.count(List.of(), fields.values()) == 1;
    return fields.keySet().stream().map(MapKeyDetector::stem).allMatch(stems::contains)
        || (isOfOneKind
            && (fields.size() >= MANY_WORDS
                || (fields.size() >= SOME_NUMBERED_KEYS
                    && numbered(fields.keySet()) > fields.size() / 2)));
  }

  private static String stem(String key) {
    return DIGITS.matcher(key).replaceAll("");
  }

  private static long numbered(Set<String> keys) {
    return keys.stream().filter(key -> key.chars().anyMatch(Character::isDigit)).count();
  }
}
