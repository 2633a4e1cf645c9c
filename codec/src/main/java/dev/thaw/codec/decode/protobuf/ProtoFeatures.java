package dev.thaw.codec.decode.protobuf;

import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.OptionElement;
import java.util.List;
import java.util.Map;

/**
 * The features that change a field's bytes or value. A file's syntax or edition gives their
 * defaults, and the options of the file, the messages and the field override those in turn.
 *
 * @param presence {@code EXPLICIT}, {@code IMPLICIT} or {@code LEGACY_REQUIRED}
 * @param isDelimited whether a message is between two tags, as a group is, and has no length
 */
public record ProtoFeatures(
    String presence, boolean isPacked, boolean isDelimited, boolean isUtf8) {
  static final ProtoFeatures PROTO_2 = new ProtoFeatures("EXPLICIT", false, false, false);
  static final ProtoFeatures PROTO_3 = new ProtoFeatures("IMPLICIT", true, false, true);

  /** Editions 2023 and 2024 differ only in features that concern generated code. */
  static final ProtoFeatures EDITIONS = new ProtoFeatures("EXPLICIT", true, false, true);

  /** Whether a scalar outside a oneof is zero when absent, and is not written when zero. */
  public boolean isImplicit() {
    return presence.equals("IMPLICIT");
  }

  public boolean isRequired() {
    return presence.equals("LEGACY_REQUIRED");
  }

  /** Those of a field within the message that has these. */
  public ProtoFeatures of(FieldElement field) {
    ProtoFeatures labelled =
        field.getLabel() == null
            ? this
            : set(
                "field_presence",
                field.getLabel() == Label.REQUIRED ? "LEGACY_REQUIRED" : "EXPLICIT");
    return labelled.with(field.getOptions());
  }

  ProtoFeatures with(List<OptionElement> options) {
    ProtoFeatures result = this;
    for (OptionElement option : options) {
      String name = option.getName();
      if (name.equals("packed")) {
        result =
            result.set(
                "repeated_field_encoding", text(option).equals("true") ? "PACKED" : "EXPANDED");
      } else if (name.startsWith("features.")) {
        result = result.set(name.substring("features.".length()), text(option));
      } else if (name.equals("features") && option.getValue() instanceof OptionElement inner) {
        result = result.set(inner.getName(), text(inner));
      } else if (name.equals("features") && option.getValue() instanceof Map<?, ?> block) {
        for (Map.Entry<?, ?> entry : block.entrySet()) {
          result = result.set(String.valueOf(entry.getKey()), text(entry.getValue()));
        }
      }
    }
    return result;
  }

  private ProtoFeatures set(String feature, String value) {
    return new ProtoFeatures(
        feature.equals("field_presence") ? value : presence,
        feature.equals("repeated_field_encoding") ? value.equals("PACKED") : isPacked,
        feature.equals("message_encoding") ? value.equals("DELIMITED") : isDelimited,
        feature.equals("utf8_validation") ? value.equals("VERIFY") : isUtf8);
  }

  private static String text(Object value) {
    if (value instanceof OptionElement option) {
      return text(option.getValue());
    }
    return String.valueOf(
        value instanceof OptionElement.OptionPrimitive plain ? plain.getValue() : value);
  }
}
