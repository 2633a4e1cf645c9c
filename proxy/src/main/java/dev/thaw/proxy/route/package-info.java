/**
 * One handler for each API that Thaw takes part in. Start at {@link
 * dev.thaw.proxy.route.RequestRouter}. The broker always goes first, so it alone decides who may
 * read. The handlers run on event loops, and touch no socket.
 */
@NullMarked
package dev.thaw.proxy.route;

import org.jspecify.annotations.NullMarked;
