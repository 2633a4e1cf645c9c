/**
 * Finds or writes a schema's id in a record's headers or before its bytes. Start at {@link
 * dev.thaw.codec.framing.FrameFinder}. This package does no I/O and parses no schema.
 */
@NullMarked
package dev.thaw.codec.framing;

import org.jspecify.annotations.NullMarked;
