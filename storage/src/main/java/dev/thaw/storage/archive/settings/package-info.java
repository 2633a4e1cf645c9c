/**
 * What the config says about archiving. With {@code storage.archive}, this is the archiver's API.
 * Start at {@code ArchivedTopic}. It uses nothing else of the archiver.
 */
@NullMarked
package dev.thaw.storage.archive.settings;

import org.jspecify.annotations.NullMarked;
