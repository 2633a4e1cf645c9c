/** Benchmarks of the SQL views. */
@NullMarked
package dev.thaw.perf.sql;

import org.jspecify.annotations.NullMarked;
