package dev.thaw.codec.format;

import java.util.UUID;

/** What a record says of its schema. */
public record SchemaId(Kind kind, String value) {
  /** Each is looked up in a way of its own. */
  public enum Kind {
    /** Confluent's, which is unique only within a context. */
    NUMBER(""),
    GUID("guid-"),
    /** Apicurio's, and the number that its copy of Confluent's API gives the same schema. */
    CONTENT_ID(""),
    GLOBAL_ID("global-"),
    GLUE_VERSION("glue-"),
    /** The record says nothing, and the subject's latest schema stands in. */
    LATEST("latest-"),
    /** The record says nothing, and the config has the schema. */
    FILE("");

    private final String prefix;

    Kind(String prefix) {
      this.prefix = prefix;
    }

    public SchemaId of(long number) {
      return new SchemaId(this, Long.toString(number));
    }

    public SchemaId of(UUID uuid) {
      return new SchemaId(this, uuid.toString());
    }

    public boolean isNumber() {
      return this == NUMBER || this == CONTENT_ID || this == GLOBAL_ID;
    }
  }

  /** As messages and table properties have it. */
  @Override
  public String toString() {
    return kind.prefix.concat(value);
  }
}
