package dev.thaw.codec.encode.avro;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** Gives the bytes to write where the columns have no value, or null if the schema needs one. */
final class AvroDefaults {
  private static final int MAX_DEPTH = 8;

  private AvroDefaults() {}

  /** A null stays null if the field allows it. A field without a column prefers its default. */
  static byte @Nullable [] of(Schema.Field field, boolean hasColumn) {
    byte[] nothing = ofNull(field.schema());
    byte[] fallback = hasColumn && nothing != null ? null : ofDefault(field);
    return fallback != null ? fallback : nothing;
  }

  static byte @Nullable [] ofNull(Schema schema) {
    if (isEmpty(schema)) {
      return new byte[0];
    }
    return schema.isNullable() ? encode(schema, null) : null;
  }

  /** Whether the type takes no bytes. Such a field was given no column. */
  static boolean isEmpty(Schema schema) {
    return isEmpty(schema, MAX_DEPTH);
  }

  private static boolean isEmpty(Schema schema, int depth) {
    return schema.getType() == Schema.Type.NULL
        || (schema.getType() == Schema.Type.RECORD
            && depth > 0
            && schema.getFields().stream().allMatch(field -> isEmpty(field.schema(), depth - 1)));
  }

  private static byte @Nullable [] ofDefault(Schema.Field field) {
    try {
      return field.hasDefaultValue()
          ? encode(field.schema(), GenericData.get().getDefaultValue(field))
          : null;
    } catch (RuntimeException e) {
      // Registries hold schemas whose defaults are not of their fields' types.
      return null;
    }
  }

  private static byte[] encode(Schema schema, @Nullable Object datum) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      new GenericDatumWriter<>(schema)
          .write(datum, EncoderFactory.get().directBinaryEncoder(bytes, null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
