package dev.thaw.codec.registry;

import dev.thaw.codec.format.WriterSchema;

/** A schema, and its id in the registry. */
public record Registered(int id, WriterSchema schema) {}
