/**
 * Checks against serving a wrong history. {@code claims} records which table holds a topic's
 * history, and {@code tombstones} finds deleted keys that an archive would bring back.
 */
@NullMarked
package dev.thaw.storage.safety;

import org.jspecify.annotations.NullMarked;
