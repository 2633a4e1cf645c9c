/** What latest rows cost to keep, to load and to query. Start at {@code LatestCost}. */
@NullMarked
package dev.thaw.perf.latest;

import org.jspecify.annotations.NullMarked;
