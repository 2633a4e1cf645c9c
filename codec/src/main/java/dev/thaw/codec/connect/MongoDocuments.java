package dev.thaw.codec.connect;

import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueText;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Reads the document in the {@code after} of Debezium's events for MongoDB, which is a string. */
public final class MongoDocuments {
  private MongoDocuments() {}

  /**
   * Returns an event's document as plain JSON, from which columns can be inferred, or null for any
   * other value. {@code parse} reads JSON, and gives an {@link InvalidValue} for what is none.
   */
  public static @Nullable Object in(
      @Nullable Object value, Function<String, @Nullable Object> parse) {
    ChangeEvent event = ChangeEvent.of(value);
    if (event == null) {
      return null;
    }
    Object after = event.fields().get("after");
    if ((after instanceof LogicalValue json ? json.written() : after) instanceof String text) {
      return plain(parse.apply(text), parse);
    }
    return after == null && "u".equals(event.fields().get("op"))
        ? new InvalidValue("an update without `after`")
        : null;
  }

  private static @Nullable Object plain(
      @Nullable Object value, Function<String, @Nullable Object> parse) {
    if (value instanceof List<?> list) {
      return list.stream().map(element -> plain(element, parse)).toList();
    }
    if (!(value instanceof StructValue object)) {
      return value;
    }
    Object inner = ExtendedJson.unwrap(object, Type.TypeID.STRING);
    if (inner instanceof StructValue fields) {
      return fields.mapped((name, field) -> plain(field, parse));
    } else if (inner instanceof String digits && object.name(0).startsWith("$number")) {
      return parse.apply(digits);
    }
    return inner instanceof InvalidValue || inner instanceof Number ? inner : ValueText.of(inner);
  }
}
