/**
 * Serves any table as a topic, with offsets that a ledger fixes for every replica (see
 * docs/format.md). Start at {@code TableTopicReader}. It writes only the ledger and its sidecars.
 */
@NullMarked
package dev.thaw.storage.replay.tabletopic;

import org.jspecify.annotations.NullMarked;
