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
    return switch (this) {
      case BYTES, STRING, JSON -> false;
      case AVRO, PROTOBUF, JSON_SCHEMA -> true;
    };
  }

  /** Returns the name that the config file uses. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
