/**
 * Serves a keyed table's changes as a topic. It writes them into a changelog, which is an archive
 * of Thaw's own, and so it alone of replay uses the archive's commits and maintenance. Start at
 * {@code ChangelogReader}.
 */
@NullMarked
package dev.thaw.storage.replay.changelog;

import org.jspecify.annotations.NullMarked;
