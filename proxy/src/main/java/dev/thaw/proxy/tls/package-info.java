/**
 * Certificates for Thaw's ports and for its connections to brokers, read again when they change.
 */
@NullMarked
package dev.thaw.proxy.tls;

import org.jspecify.annotations.NullMarked;
