/**
 * TLS for Thaw's ports ({@link dev.thaw.proxy.tls.ServerTls}) and for its connections to brokers
 * (BrokerTls). It reads key files, and reads them again when they change.
 */
@NullMarked
package dev.thaw.proxy.tls;

import org.jspecify.annotations.NullMarked;
