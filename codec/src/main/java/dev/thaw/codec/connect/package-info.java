/**
 * What Kafka Connect and Debezium mean by the values that they write, whichever format carries
 * them. It does no I/O.
 */
@NullMarked
package dev.thaw.codec.connect;

import org.jspecify.annotations.NullMarked;
