/**
 * The read-only catalog of hotset, coldset and merged: which names it has, and the threads and
 * clients that its views share.
 */
@NullMarked
package dev.thaw.storage.sql;

import org.jspecify.annotations.NullMarked;
