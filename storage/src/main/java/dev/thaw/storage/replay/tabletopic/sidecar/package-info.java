/**
 * The files beside a ledger that say what each row of a data file is: its number, its digest, and
 * whether it is deleted (see docs/format.md). It knows nothing of the ledger's entry.
 */
@NullMarked
package dev.thaw.storage.replay.tabletopic.sidecar;

import org.jspecify.annotations.NullMarked;
