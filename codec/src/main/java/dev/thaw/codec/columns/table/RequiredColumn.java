package dev.thaw.codec.columns.table;

import dev.thaw.codec.value.ValueShape;

/**
 * A top-level column that the table should have.
 *
 * @param source what fills it: the name of a field, of a mapped column or of one of Thaw's own
 */
public record RequiredColumn(String source, ValueShape shape) {}
