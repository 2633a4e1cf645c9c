package dev.thaw.codec.value;

import org.jspecify.annotations.Nullable;

/**
 * A value that stands for another, as 19782 does for a date. A table that has a column for the
 * written form keeps it, so both travel together.
 *
 * @param meaning null where the written form stands for no value, and {@link InvalidValue} where no
 *     column could hold what it stands for
 */
public record LogicalValue(@Nullable Object meaning, Object written) {}
