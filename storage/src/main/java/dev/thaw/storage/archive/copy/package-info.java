/**
 * Copies one topic into its table in bounded steps, and decides when a trim is safe. Start at
 * {@code TopicArchiver}. It blocks, has no threads, and leaves snapshots to {@code archive.commit}.
 */
@NullMarked
package dev.thaw.storage.archive.copy;

import org.jspecify.annotations.NullMarked;
