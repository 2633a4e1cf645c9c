/**
 * What the proxy sees of storage: tables kept fresh, and asynchronous reads by offset and by time.
 * Nothing here blocks its caller.
 *
 * <p>Which table a topic is read from, and the choice between reading it as an archive and as a
 * table topic.
 */
@NullMarked
package dev.thaw.storage.replay;

import org.jspecify.annotations.NullMarked;
