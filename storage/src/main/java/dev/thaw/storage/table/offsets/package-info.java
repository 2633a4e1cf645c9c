/**
 * Finds which offsets of which partitions each data file holds: from statistics where they tell,
 * and otherwise by reading the few columns that do. It also finds the records that a table has
 * twice.
 */
@NullMarked
package dev.thaw.storage.table.offsets;

import org.jspecify.annotations.NullMarked;
