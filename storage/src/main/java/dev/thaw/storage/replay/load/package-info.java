/**
 * What a table holds of a topic as of one load: which offsets, in which files, and how their rows
 * become records.
 *
 * <p>Decides how a record's key and value are made from typed columns, where a table kept no bytes.
 * The codec module does the encoding.
 */
@NullMarked
package dev.thaw.storage.replay.load;

import org.jspecify.annotations.NullMarked;
