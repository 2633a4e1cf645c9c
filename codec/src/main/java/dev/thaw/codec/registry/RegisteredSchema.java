package dev.thaw.codec.registry;

import dev.thaw.codec.format.WriterSchema;

/**
 * A schema, and its id in the registry.
 *
 * @param subject with the context that it was found in
 */
public record RegisteredSchema(int id, String subject, WriterSchema schema) {}
