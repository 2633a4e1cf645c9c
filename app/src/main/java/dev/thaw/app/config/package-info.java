/**
 * Reads the YAML file into each package's settings, starting at {@link
 * dev.thaw.app.config.ThawConfig}. It reads files, and opens no connection.
 */
@NullMarked
package dev.thaw.app.config;

import org.jspecify.annotations.NullMarked;
