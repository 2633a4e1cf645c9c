/**
 * Which table a topic is read from, and the choice between reading it as an archive and as a table
 * topic.
 */
@NullMarked
package dev.thaw.storage.source;

import org.jspecify.annotations.NullMarked;
