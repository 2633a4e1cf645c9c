/** The one factory for Thaw's background threads. It uses nothing else of Thaw. */
@NullMarked
package dev.thaw.storage.threads;

import org.jspecify.annotations.NullMarked;
