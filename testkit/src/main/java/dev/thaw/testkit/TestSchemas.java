package dev.thaw.testkit;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Parses schemas as tests write them: {@code id long, meta struct<at timestamptz>, tags
 * list<string>, m map<string, binary>}.
 */
public final class TestSchemas {
  private final Deque<String> words = new ArrayDeque<>();
  private int lastId;

  private TestSchemas(String text) {
    Pattern.compile("[<>]|[^\\s,<>]+")
        .matcher(text)
        .results()
        .forEach(word -> words.add(word.group()));
    words.add(">");
  }

  /** Every column is optional. */
  public static Schema of(String text) {
    return new Schema(new TestSchemas(text).fields());
  }

  private List<Types.NestedField> fields() {
    List<Types.NestedField> fields = new ArrayList<>();
    for (String name = words.remove(); !name.equals(">"); name = words.remove()) {
      Type type = type();
      fields.add(Types.NestedField.optional(++lastId, name, type));
    }
    return fields;
  }

  private Type type() {
    String name = words.remove();
    if (!words.element().equals("<")) {
      return Types.fromPrimitiveString(name);
    }
    words.remove();
    if (name.equals("struct")) {
      return Types.StructType.of(fields());
    }
    Type first = type();
    int firstId = ++lastId;
    Type container =
        name.equals("list")
            ? Types.ListType.ofOptional(firstId, first)
            : Types.MapType.ofOptional(firstId, ++lastId, first, type());
    words.remove();
    return container;
  }
}
