/** Turns the figures of rounds into ratios, a table and a chart. It measures nothing. */
@NullMarked
package dev.thaw.perf.report;

import org.jspecify.annotations.NullMarked;
