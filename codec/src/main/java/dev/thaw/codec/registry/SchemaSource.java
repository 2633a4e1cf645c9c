package dev.thaw.codec.registry;

import java.io.IOException;

/** One registry's way from an id to a schema. Thread-safe. */
public interface SchemaSource {
  /**
   * Asks for the schema, and then for each reference.
   *
   * @throws BadRecordException if the registry itself says that it lacks the schema or a reference,
   *     if they are too large, or if the id is of a kind that it does not have
   * @throws IOException for any other answer but a schema, and for none
   */
  FoundSchema fetch(SchemaQuery query) throws IOException;

  /** Returns if the registry answers as one. */
  void probe() throws IOException;
}
