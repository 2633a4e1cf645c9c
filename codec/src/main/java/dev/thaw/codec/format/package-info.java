/**
 * What all formats share: their names, settings and writer schemas. Start at {@link
 * dev.thaw.codec.format.PayloadReader}. This package does no I/O.
 */
@NullMarked
package dev.thaw.codec.format;

import org.jspecify.annotations.NullMarked;
