/**
 * Shows operators where each partition's records are: as gauges, and as the page at {@code /}. It
 * asks the brokers and the tables on a thread of its own, and only while somebody looks.
 */
@NullMarked
package dev.thaw.app.http.status;

import org.jspecify.annotations.NullMarked;
