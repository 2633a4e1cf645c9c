/**
 * Finds a schema's id where each registry's serializers put it: in a record's headers, or before
 * its bytes. It does no I/O and knows no schema.
 */
@NullMarked
package dev.thaw.codec.framing;

import org.jspecify.annotations.NullMarked;
