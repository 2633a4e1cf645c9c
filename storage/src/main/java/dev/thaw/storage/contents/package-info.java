/**
 * What a table holds of a topic as of one load: which offsets, in which files, and how their rows
 * become records.
 */
@NullMarked
package dev.thaw.storage.contents;

import org.jspecify.annotations.NullMarked;
