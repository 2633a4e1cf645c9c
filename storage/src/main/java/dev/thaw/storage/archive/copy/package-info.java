/** Copies one topic into its table in bounded steps, then trims and maintains. It blocks. */
@NullMarked
package dev.thaw.storage.archive.copy;

import org.jspecify.annotations.NullMarked;
