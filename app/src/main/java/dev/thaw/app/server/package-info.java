/** Puts the parts together from a config: the running proxy, and one run of the archiver. */
@NullMarked
package dev.thaw.app.server;

import org.jspecify.annotations.NullMarked;
