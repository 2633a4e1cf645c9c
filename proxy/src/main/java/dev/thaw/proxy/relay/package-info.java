/**
 * The sockets: ports, TLS, limits, and one upstream connection for each client connection. Knows no
 * Kafka message but SASL's.
 */
@NullMarked
package dev.thaw.proxy.relay;

import org.jspecify.annotations.NullMarked;
