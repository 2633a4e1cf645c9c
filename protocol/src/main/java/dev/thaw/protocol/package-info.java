/**
 * Kafka's frames, versions, and the few messages that Thaw reads or rewrites. A frame is a buffer
 * that starts at index 0 with its size. Start at {@link FrameDecoder}. It does no I/O.
 */
@NullMarked
package dev.thaw.protocol;

import org.jspecify.annotations.NullMarked;
