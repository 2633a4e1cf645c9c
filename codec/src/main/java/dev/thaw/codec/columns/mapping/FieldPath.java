package dev.thaw.codec.columns.mapping;

import static java.util.stream.Collectors.joining;

import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A place in a record, such as {@code value.items[0].sku} or {@code headers.trace-id}.
 *
 * @param steps each a field's name or a map's key as a string, or a list's index as an integer
 */
public record FieldPath(Root root, List<Object> steps) {
  private static final Pattern ROOT = Pattern.compile("(key|value|headers)(?=$|[.\\[])");
  private static final Pattern STEP =
      Pattern.compile("\\.([^.\\[\\]]+)|\\[\"([^\"]*)\"]|\\['([^']*)']|\\[(\\d{1,9})]");

  /** Where a path starts. */
  public enum Root {
    KEY,
    VALUE,
    HEADERS;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns empty unless the text is a path. All that follows {@code headers.} is one name. */
  public static Optional<FieldPath> parse(String text) {
    Matcher start = ROOT.matcher(text);
    if (!start.lookingAt()) {
      return Optional.empty();
    }
    Root root = Root.valueOf(start.group().toUpperCase(Locale.ROOT));
    if (root == Root.HEADERS) {
      return text.matches("headers\\..+")
          ? Optional.of(new FieldPath(root, List.of(text.substring(start.end() + 1))))
          : Optional.empty();
    }
    List<Object> steps = new ArrayList<>();
    Matcher step = STEP.matcher(text);
    for (int at = start.end(); at < text.length(); at = step.end()) {
      if (!step.region(at, text.length()).lookingAt()) {
        return Optional.empty();
      }
      Optional<Object> name =
          Stream.<Object>of(step.group(1), step.group(2), step.group(3))
              .filter(Objects::nonNull)
              .findFirst();
      steps.add(name.orElseGet(() -> Integer.valueOf(step.group(4))));
    }
    return Optional.of(new FieldPath(root, List.copyOf(steps)));
  }

  /** Returns the path as the config writes it. */
  @Override
  public String toString() {
    return root == Root.HEADERS
        ? root + "." + steps.get(0)
        : steps.stream().map(FieldPath::step).collect(joining("", root.toString(), ""));
  }

  static String step(Object step) {
    return step instanceof String name
        ? name.matches("[^.\\[\\]]+") ? "." + name : "[\"" + name + "\"]"
        : "[" + step + "]";
  }

  /** Returns the field with exactly the step's name, else the last one spelled alike, else -1. */
  static int indexOf(String step, StructValue struct) {
    int alike = -1;
    for (int i = struct.size() - 1; i >= 0; i--) {
      if (struct.name(i).equals(step)) {
        return i;
      } else if (alike < 0 && ColumnNames.isSpelledAlike(struct.name(i), step)) {
        alike = i;
      }
    }
    return alike;
  }

  /** Like {@link #indexOf}, for a schema's shape. */
  static Optional<String> nameIn(Object step, ValueShape.StructOf struct) {
    return step instanceof String name
        ? struct.fields().containsKey(name)
            ? Optional.of(name)
            : struct.fields().keySet().stream()
                .filter(field -> ColumnNames.isSpelledAlike(field, name))
                .reduce((first, last) -> last)
        : Optional.empty();
  }

  /**
   * Whether the path starts at {@code schema} or {@code payload} of Connect's envelope. A field of
   * that name in the payload wins, unless the path goes on to another field of the payload.
   */
  boolean startsAtEnvelope(@Nullable Object whole) {
    return whole instanceof LogicalValue envelope
        && has(envelope.written(), 0)
        && (!has(envelope.meaning(), 0)
            || (steps.get(0).equals("payload") && has(envelope.meaning(), 1)));
  }

  private boolean has(@Nullable Object value, int step) {
    return step < steps.size()
        && steps.get(step) instanceof String name
        && value instanceof StructValue struct
        && indexOf(name, struct) >= 0;
  }

  /** Returns what a key or a value has at this path, or null. */
  public @Nullable Object valueIn(@Nullable Object whole, EmbeddedJson embedded) {
    if (whole instanceof LogicalValue envelope && startsAtEnvelope(whole)) {
      Object written = valueIn(envelope.written(), embedded);
      Object meaning =
          steps.get(0).equals("payload")
              ? new FieldPath(root, steps.subList(1, steps.size()))
                  .valueIn(envelope.meaning(), embedded)
              : null;
      return written == null || meaning == null ? written : new LogicalValue(meaning, written);
    }
    Object value = whole;
    for (Object step : steps) {
      // A path enters the form that has fields, and prefers the meaning. shapeIn must agree.
      if (value instanceof LogicalValue logical) {
        value =
            logical.meaning() instanceof StructValue || !(logical.written() instanceof StructValue)
                ? logical.meaning()
                : logical.written();
      }
      if (value instanceof String text) {
        value = embedded.parse(text);
      }
      if (value instanceof StructValue struct && step instanceof String name) {
        int index = indexOf(name, struct);
        value = index < 0 ? null : struct.value(index);
      } else if (value instanceof List<?> list && step instanceof Integer index) {
        value = index < list.size() ? list.get(index) : null;
      } else if (value instanceof Map<?, ?> map) {
        value = entry(map, step.toString());
      } else if (!(value instanceof InvalidValue)) {
        return null;
      }
    }
    return value;
  }

  ValueShape shapeIn(ValueShape whole) {
    ValueShape shape = whole;
    for (Object step : steps) {
      if (shape instanceof ValueShape.LogicalOf logical) {
        shape =
            logical.meaning() instanceof ValueShape.StructOf
                    || !(logical.written() instanceof ValueShape.StructOf)
                ? logical.meaning()
                : logical.written();
      }
      if (shape instanceof ValueShape.StructOf struct) {
        shape = nameIn(step, struct).map(struct.fields()::get).orElse(ValueShape.NOTHING);
      } else if (shape instanceof ValueShape.ListOf list && step instanceof Integer) {
        shape = list.element();
      } else if (shape instanceof ValueShape.MapOf map) {
        shape = map.value();
      } else {
        // Whatever is inside text is text too.
        return shape.equals(ValueShape.STRING) ? shape : ValueShape.NOTHING;
      }
    }
    return shape;
  }

  /** Protobuf's maps may have numbers for keys. */
  private static @Nullable Object entry(Map<?, ?> map, String key) {
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      if (entry.getKey().toString().equals(key)) {
        return entry.getValue();
      }
    }
    return null;
  }
}
