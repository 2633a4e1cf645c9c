/**
 * The checks behind {@code thaw status} ({@link StatusCheck}), {@code verify} ({@link
 * ArchiveVerifier}) and {@code doctor}. It may look inside replay, archive and SQL, and changes no
 * topic or table.
 */
@NullMarked
package dev.thaw.storage.inspect;

import org.jspecify.annotations.NullMarked;
