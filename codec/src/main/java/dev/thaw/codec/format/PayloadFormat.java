package dev.thaw.codec.format;

import java.util.Locale;

/** How a key or a value is encoded. */
public enum PayloadFormat {
  BYTES,
  STRING,
  JSON,
  AVRO,
  PROTOBUF,
  JSON_SCHEMA;

  public boolean hasSchema() {
    return this == AVRO || this == PROTOBUF || this == JSON_SCHEMA;
  }

  /** Returns the name that the config file uses. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
