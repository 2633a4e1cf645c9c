/**
 * Reads the YAML file into each package's settings. Every error gives the file, the line and the
 * cause.
 */
@NullMarked
package dev.thaw.app.config;

import org.jspecify.annotations.NullMarked;
