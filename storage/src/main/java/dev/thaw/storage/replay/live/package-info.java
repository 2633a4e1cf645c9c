/**
 * The hot end of a filtered topic: Thaw's own consumers of the source, and the matches that they
 * have found.
 */
@NullMarked
package dev.thaw.storage.replay.live;

import org.jspecify.annotations.NullMarked;
