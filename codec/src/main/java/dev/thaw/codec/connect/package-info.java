/**
 * Interprets the values of Kafka Connect and Debezium, whichever format carries them. Start at
 * {@link dev.thaw.codec.connect.ConnectTypes}. This package does no I/O.
 */
@NullMarked
package dev.thaw.codec.connect;

import org.jspecify.annotations.NullMarked;
