/**
 * Deletes archived records from Kafka, which no other code does, and says what holds that back.
 * Start at {@code TrimPlan}. {@code copy.PendingTrim} makes the last checks. It changes no table.
 */
@NullMarked
package dev.thaw.storage.archive.trim;

import org.jspecify.annotations.NullMarked;
