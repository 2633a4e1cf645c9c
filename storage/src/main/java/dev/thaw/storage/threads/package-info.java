/** The threads of storage's background work. It uses nothing else of Thaw. */
@NullMarked
package dev.thaw.storage.threads;

import org.jspecify.annotations.NullMarked;
