/**
 * Finds the files that hold an offset, in tables too large to index whole. Start at {@code
 * TablePlanner}. It reads manifests and position columns, and writes only to the plan store.
 */
@NullMarked
package dev.thaw.storage.table.plan;

import org.jspecify.annotations.NullMarked;
