/**
 * Computes typed columns for rows that are already stored. It reads files and commits nothing:
 * maintenance, the SQL views and the checks decide what becomes of the rows.
 */
@NullMarked
package dev.thaw.storage.table.retype;

import org.jspecify.annotations.NullMarked;
