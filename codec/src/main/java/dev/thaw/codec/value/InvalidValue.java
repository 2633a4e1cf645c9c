package dev.thaw.codec.value;

/**
 * Stands for one value that has no typed form, in a record that is otherwise fine.
 *
 * @param reason for {@code kafka_error}, so it never quotes the value
 */
public record InvalidValue(String reason) {}
