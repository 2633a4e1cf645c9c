package dev.thaw.codec;

import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.table.KeptSchemas;
import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueText;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Writes what a structured key holds as one text, which is the same whatever its schema's version,
 * the order of its fields or its spacing. A null field counts as an absent one. Two keys with other
 * contents never have the same text. For one thread.
 */
public final class KeyContents {
  private final PayloadDecoder decoder;
  private final JsonReader json = new JsonReader();

  /** The {@code archive} has the schemas of keys whose ids the registry no longer knows. */
  public KeyContents(PayloadSettings settings, SchemaRegistry registry, TableMetadata archive) {
    KeptSchemas kept = KeptSchemas.NONE.update(archive);
    decoder =
        new PayloadDecoder(FieldPath.Root.KEY, settings, new WriterSchemas(registry, () -> kept));
  }

  /**
   * Returns null for a key that is null, or that cannot be decoded.
   *
   * @throws RegistryUnavailableException if it needs a schema that cannot be had now
   */
  public @Nullable String of(EncodedRecord record) {
    return text(() -> decoder.decode(record).value());
  }

  /** Like {@link #of}, for a key in JSON, as Kafka Connect also writes one into a header. */
  public @Nullable String ofJson(byte[] key) {
    return text(() -> json.read(ByteBuffer.wrap(key)).value());
  }

  private static @Nullable String text(Supplier<@Nullable Object> decode) {
    try {
      Object key = decode.get();
      Object payload =
          key instanceof LogicalValue envelope && envelope.written() instanceof StructValue
              ? envelope.meaning()
              : key;
      StringBuilder text = new StringBuilder();
      append(payload, text);
      return payload == null ? null : text.toString();
    } catch (BadRecordException e) {
      return null;
    }
  }

  private static void append(@Nullable Object value, StringBuilder text) {
    if (value instanceof LogicalValue logical) {
      append(logical.written(), text);
    } else if (value instanceof InvalidValue invalid) {
      // Two such values may differ.
      throw new BadRecordException(invalid.reason());
    } else if (value instanceof StructValue struct) {
      appendFields(struct.asMap(), text);
    } else if (value instanceof Map<?, ?> map) {
      appendFields(map, text);
    } else if (value instanceof List<?> list) {
      text.append('[');
      list.forEach(element -> append(element, text));
      text.append(']');
    } else if (value == null) {
      text.append('-');
    } else if (value instanceof Number || value instanceof JsonNumber || value instanceof Boolean) {
      text.append('#').append(ValueText.of(value)).append(';');
    } else {
      appendString(ValueText.of(value), text);
    }
  }

  private static void appendFields(Map<?, ?> fields, StringBuilder text) {
    Map<String, Object> sorted = new TreeMap<>();
    fields.forEach(
        (name, value) -> {
          if (value != null) {
            sorted.put(ValueText.of(name), value);
          }
        });
    text.append('{');
    sorted.forEach(
        (name, value) -> {
          appendString(name, text);
          append(value, text);
        });
    text.append('}');
  }

  /** Surrogates are escaped, because UTF-8 would turn every unpaired one into a question mark. */
  private static void appendString(String string, StringBuilder text) {
    text.append('"');
    for (int i = 0; i < string.length(); i++) {
      char next = string.charAt(i);
      if (next == '"' || next == '\\' || Character.isSurrogate(next)) {
        text.append('\\').append((int) next).append(';');
      } else {
        text.append(next);
      }
    }
    text.append('"');
  }
}
