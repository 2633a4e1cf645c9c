/** Benchmarks of the traffic that Thaw only passes on. */
@NullMarked
package dev.thaw.perf.relay;

import org.jspecify.annotations.NullMarked;
