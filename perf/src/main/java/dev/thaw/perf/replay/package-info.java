/** Benchmarks of reading history. */
@NullMarked
package dev.thaw.perf.replay;

import org.jspecify.annotations.NullMarked;
