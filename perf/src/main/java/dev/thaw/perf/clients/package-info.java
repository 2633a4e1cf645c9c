/** Clients that read a whole topic, time it, and check what they read. */
@NullMarked
package dev.thaw.perf.clients;

import org.jspecify.annotations.NullMarked;
