package dev.thaw.codec.select;

import dev.thaw.codec.form.node.ByteBuilder;
import dev.thaw.codec.format.WriterSchema;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Copies the selected members of JSON, in their order and with their original bytes. */
public final class JsonPruner implements ValuePruner {
  private final FieldTree selected;
  private final Optional<WriterSchema> newSchema;

  /** {@code schema} is the writer's JSON Schema, if there is one. */
  public JsonPruner(FieldTree selected, @Nullable WriterSchema schema) {
    this.selected = selected;
    newSchema = Optional.ofNullable(schema).map(it -> JsonSchemaSubset.of(it, selected));
  }

  @Override
  public void prune(ByteBuffer body, ByteBuilder out) {
    writeValue(JsonSpan.ofDocument(body), selected, out);
  }

  @Override
  public Optional<WriterSchema> newSchema() {
    return newSchema;
  }

  static void writeValue(JsonSpan value, FieldTree selected, ByteBuilder out) {
    if (!isKept(value, selected)) {
      throw ValuePruner.noFields();
    }
    write(value, selected, out);
  }

  /** Writes a member's name and colon, after a comma unless it is the first. */
  static void startMember(JsonSpan.Member member, ByteBuilder out) {
    separate(out);
    member.name().copyTo(out);
    out.put(':');
  }

  /** Writes a comma, unless an object or an array has only just begun. */
  static void separate(ByteBuilder out) {
    byte last = out.bytes[out.size - 1];
    if (last != '{' && last != '[') {
      out.put(',');
    }
  }

  /** A scalar where fields are expected may hold anything, such as those fields as text. */
  private static boolean isKept(JsonSpan value, FieldTree selected) {
    return selected.isWhole() || value.isObject() || value.isArray() || value.isNull();
  }

  private static void write(JsonSpan value, FieldTree selected, ByteBuilder out) {
    if (selected.isWhole() || value.isNull()) {
      value.copyTo(out);
    } else if (value.isObject()) {
      out.put('{');
      value
          .members()
          .forEach(
              (name, member) -> {
                FieldTree inner = selected.field(name);
                if (inner != null && isKept(member.value(), inner)) {
                  startMember(member, out);
                  write(member.value(), inner, out);
                }
              });
      out.put('}');
    } else {
      out.put('[');
      for (JsonSpan element : value.elements()) {
        if (isKept(element, selected)) {
          separate(out);
          write(element, selected, out);
        }
      }
      out.put(']');
    }
  }
}
