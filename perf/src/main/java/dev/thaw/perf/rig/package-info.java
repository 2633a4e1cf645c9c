/** What the benchmarks run on: records, the broker, Thaw and its peers, each a real process. */
@NullMarked
package dev.thaw.perf.rig;

import org.jspecify.annotations.NullMarked;
