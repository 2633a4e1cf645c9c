/**
 * Binds a filtered topic's condition to a table, and runs it on files, rows and records. It knows
 * nothing of offsets or caches.
 */
@NullMarked
package dev.thaw.storage.replay.filter;

import org.jspecify.annotations.NullMarked;
