package dev.thaw.codec.encode;

import java.util.List;
import java.util.OptionalInt;

/** Turns the values of one Iceberg type into bytes. Thread-safe. */
public interface PayloadEncoder {
  /**
   * The same value gives the same bytes, in every process.
   *
   * @param value in Iceberg's generic data model. A struct's fields are read by position.
   * @throws RebuildException if the value does not fit the schema
   */
  byte[] encode(Object value);

  /** Empty for a format without a schema, and 0 for a schema that is yet to be registered. */
  OptionalInt schemaId();

  /** What a user should know about the records, such as the columns that they lack. */
  List<String> notes();
}
