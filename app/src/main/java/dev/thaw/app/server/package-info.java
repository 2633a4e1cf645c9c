/**
 * Puts the parts together from a config, and starts and stops them. {@link
 * dev.thaw.app.server.ProxyServer} is {@code thaw serve}, and ArchiveServer is {@code thaw
 * archive}.
 */
@NullMarked
package dev.thaw.app.server;

import org.jspecify.annotations.NullMarked;
