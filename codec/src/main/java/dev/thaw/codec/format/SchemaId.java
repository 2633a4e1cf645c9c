package dev.thaw.codec.format;

import java.util.UUID;

/** Identifies a record's schema. */
public record SchemaId(Kind kind, String value) {
  /** Each kind is looked up in its own way. */
  public enum Kind {
    /** Confluent's id, which is unique only within a context. */
    NUMBER(""),
    GUID("guid-"),
    /** Apicurio's content id, which its Confluent-compatible API uses too. */
    CONTENT_ID(""),
    GLOBAL_ID("global-"),
    GLUE_VERSION("glue-"),
    /** The record has no id, so the subject's latest schema is used. */
    LATEST("latest-"),
    /** The record has no id, and the config has the schema. */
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

  /** Returns the form that messages and table properties use, which must not change. */
  @Override
  public String toString() {
    return kind.prefix.concat(value);
  }
}
