/**
 * Shows where each partition's records are, as gauges and as the page at {@code /}. Start at {@link
 * dev.thaw.app.http.status.StatusRefresher}. It only reads from Kafka and the tables.
 */
@NullMarked
package dev.thaw.app.http.status;

import org.jspecify.annotations.NullMarked;
