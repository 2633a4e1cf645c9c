/**
 * The temporary files of the SQL views: start at {@code ScratchFolder}. This package deletes
 * nothing outside its own folder.
 */
@NullMarked
package dev.thaw.storage.sql.scratch;

import org.jspecify.annotations.NullMarked;
