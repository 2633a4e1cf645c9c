/**
 * Reads data files of any format as generic rows, with deletes applied: start at {@code
 * GenericReader}. It blocks on storage, and writes nothing.
 */
@NullMarked
package dev.thaw.storage.table.generic;

import org.jspecify.annotations.NullMarked;
