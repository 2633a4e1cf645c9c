/**
 * What makes a table topic's offsets the same on every replica: a small Iceberg table of Thaw's
 * own, and the rules by which it grows. docs/format.md describes it.
 */
@NullMarked
package dev.thaw.storage.ledger;

import org.jspecify.annotations.NullMarked;
