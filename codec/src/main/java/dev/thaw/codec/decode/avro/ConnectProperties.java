package dev.thaw.codec.decode.avro;

import dev.thaw.codec.connect.ConnectType;
import dev.thaw.codec.connect.ConnectType.Carrier;
import dev.thaw.codec.connect.ConnectTypes;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.LogicalValue;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads the properties in which Connect's Avro converters keep a logical type. */
public final class ConnectProperties {
  private ConnectProperties() {}

  /** Returns an empty string if no converter has named the schema. */
  public static String nameOf(Schema schema) {
    return Objects.requireNonNullElse(schema.getProp("connect.name"), "");
  }

  public static Map<String, String> parametersOf(Schema schema) {
    Map<String, String> parameters = new HashMap<>();
    if (schema.getObjectProp("connect.parameters") instanceof Map<?, ?> given) {
      given.forEach((name, value) -> parameters.put(String.valueOf(name), String.valueOf(value)));
    }
    return parameters;
  }

  public static @Nullable ConnectType typeOf(Schema schema) {
    Carrier carrier =
        switch (schema.getType()) {
          case INT, LONG -> Carrier.INTEGER;
          case STRING -> Carrier.STRING;
          case BYTES, FIXED -> Carrier.BYTES;
          case RECORD -> Carrier.STRUCT;
          default -> Carrier.OTHER;
        };
    return ConnectTypes.named(nameOf(schema), parametersOf(schema), carrier);
  }

  static AvroValueReader withMeaning(AvroValueReader reader, ConnectType type) {
    return in -> {
      Object written = Objects.requireNonNull(reader.read(in));
      return written instanceof InvalidValue
          ? written
          : new LogicalValue(type.meaningOf(written, in.budget), written);
    };
  }
}
