/** The HTTP port: health, metrics, and the way to the REST catalog. */
@NullMarked
package dev.thaw.app.http;

import org.jspecify.annotations.NullMarked;
