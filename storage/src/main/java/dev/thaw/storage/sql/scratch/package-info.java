/**
 * Files that only SQL's views point to. Each one's name says when it goes, so replicas need no
 * agreement. It deletes nothing outside its own folder.
 */
@NullMarked
package dev.thaw.storage.sql.scratch;

import org.jspecify.annotations.NullMarked;
