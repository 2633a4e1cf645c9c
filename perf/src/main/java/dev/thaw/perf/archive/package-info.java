/** Benchmarks of writing history. */
@NullMarked
package dev.thaw.perf.archive;

import org.jspecify.annotations.NullMarked;
