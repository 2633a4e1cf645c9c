/** Benchmarks of the SQL views, and of {@code thaw sql}. */
@NullMarked
package dev.thaw.perf.sql;

import org.jspecify.annotations.NullMarked;
