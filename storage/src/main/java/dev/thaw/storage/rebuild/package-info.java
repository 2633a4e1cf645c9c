/**
 * Decides how a record's key and value are made from typed columns, where a table kept no bytes.
 * The codec module does the encoding.
 */
@NullMarked
package dev.thaw.storage.rebuild;

import org.jspecify.annotations.NullMarked;
