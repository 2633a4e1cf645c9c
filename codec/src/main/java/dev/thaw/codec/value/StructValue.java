package dev.thaw.codec.value;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A decoded record, message or JSON object. It shares its arrays, which nobody changes. */
public final class StructValue {
  /** A larger struct gets an index, or a lookup for each element of a list would be quadratic. */
  private static final int MAX_SCANNED = 1000;

  private final String[] names;
  private final @Nullable Object[] values;
  private final boolean isSchemaless;
  private volatile @Nullable Map<String, @Nullable Object> byName;

  public StructValue(String[] names, @Nullable Object[] values) {
    this(names, values, false);
  }

  private StructValue(String[] names, @Nullable Object[] values, boolean isSchemaless) {
    this.names = names;
    this.values = values;
    this.isSchemaless = isSchemaless;
  }

  /** Makes a plain JSON object, in which a string may stand for bytes or a decimal. */
  public static StructValue schemaless(String[] names, @Nullable Object[] values) {
    return new StructValue(names, values, true);
  }

  public boolean isSchemaless() {
    return isSchemaless;
  }

  public List<String> names() {
    return Collections.unmodifiableList(Arrays.asList(names));
  }

  /** Returns a copy with one value replaced. */
  public StructValue with(int index, @Nullable Object value) {
    @Nullable Object[] changed = values.clone();
    changed[index] = value;
    return new StructValue(names, changed, isSchemaless);
  }

  /** Returns a copy that is not schemaless, with each value converted by the function. */
  public StructValue mapped(BiFunction<String, @Nullable Object, @Nullable Object> typed) {
    @Nullable Object[] changed = new Object[values.length];
    for (int i = 0; i < changed.length; i++) {
      changed[i] = typed.apply(names[i], values[i]);
    }
    return new StructValue(names, changed);
  }

  public int size() {
    return names.length;
  }

  public String name(int index) {
    return names[index];
  }

  public @Nullable Object value(int index) {
    return values[index];
  }

  /** Returns a new map, in the order of the fields. */
  public Map<String, @Nullable Object> asMap() {
    Map<String, @Nullable Object> map = new LinkedHashMap<>();
    for (int i = 0; i < names.length; i++) {
      map.put(names[i], values[i]);
    }
    return map;
  }

  /** JSON may repeat a name, and then the last counts. */
  public @Nullable Object get(String name) {
    if (names.length > MAX_SCANNED) {
      Map<String, @Nullable Object> map = byName;
      if (map == null) {
        map = asMap();
        byName = map;
      }
      return map.get(name);
    }
    for (int i = names.length - 1; i >= 0; i--) {
      if (names[i].equals(name)) {
        return values[i];
      }
    }
    return null;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof StructValue struct
        && Arrays.equals(names, struct.names)
        && Arrays.equals(values, struct.values);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(names) + Arrays.hashCode(values);
  }
}
