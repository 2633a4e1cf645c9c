/**
 * The sockets: ports, TLS, limits, and one broker connection for each client connection. Start at
 * {@link dev.thaw.proxy.relay.ClientConnection}. It decodes no Kafka message but SASL's.
 */
@NullMarked
package dev.thaw.proxy.relay;

import org.jspecify.annotations.NullMarked;
