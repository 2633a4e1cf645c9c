package dev.thaw.codec.registry;

import java.io.IOException;

/** Fetches schemas by id from one kind of registry. Thread-safe. */
public interface SchemaSource {
  /**
   * Asks for the schema, and then for each reference.
   *
   * @throws BadRecordException if the registry itself says that it lacks the schema or a reference,
   *     if they are too large, or if the id is of a kind that it does not have
   * @throws IOException if there is no answer, or any other answer that is not a schema
   */
  FoundSchema fetch(SchemaQuery query) throws IOException;

  /** Throws unless the server answers as a registry. */
  void probe() throws IOException;
}
