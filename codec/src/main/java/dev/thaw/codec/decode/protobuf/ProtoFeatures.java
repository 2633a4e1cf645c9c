package dev.thaw.codec.decode.protobuf;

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

  ProtoFeatures with(String feature, String value) {
    return new ProtoFeatures(
        feature.equals("field_presence") ? value : presence,
        feature.equals("repeated_field_encoding") ? value.equals("PACKED") : isPacked,
        feature.equals("message_encoding") ? value.equals("DELIMITED") : isDelimited,
        feature.equals("utf8_validation") ? value.equals("VERIFY") : isUtf8);
  }
}
