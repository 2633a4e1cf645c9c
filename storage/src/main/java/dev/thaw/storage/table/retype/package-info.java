/**
 * Computes typed columns for rows that are already stored. Start at {@code RefillRowWriter}. It
 * commits nothing: maintenance, the SQL views and the checks decide what becomes of the rows.
 */
@NullMarked
package dev.thaw.storage.table.retype;

import org.jspecify.annotations.NullMarked;
