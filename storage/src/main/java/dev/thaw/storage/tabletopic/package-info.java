/**
 * Topics whose only data is a table: where their offsets come from, and how rows are dealt to
 * partitions.
 */
@NullMarked
package dev.thaw.storage.tabletopic;

import org.jspecify.annotations.NullMarked;
