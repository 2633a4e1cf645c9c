package dev.thaw.codec.table;

import dev.thaw.codec.value.Shape;

/**
 * A top-level column that the table should have.
 *
 * @param source what fills it: the name of a field, of a mapped column or of one of Thaw's own
 */
public record Need(String source, Shape shape) {}
