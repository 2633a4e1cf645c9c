/**
 * What makes a table topic's offsets the same on every replica: a small Iceberg table of Thaw's
 * own, and the rules by which it grows. docs/format.md describes it.
 *
 * <p>Topics whose only data is a table: where their offsets come from, and how rows are dealt to
 * partitions.
 */
@NullMarked
package dev.thaw.storage.replay.tabletopic;

import org.jspecify.annotations.NullMarked;
