/** Keeps secrets and control characters out of every line that reaches a log or a terminal. */
@NullMarked
package dev.thaw.proxy.log;

import org.jspecify.annotations.NullMarked;
