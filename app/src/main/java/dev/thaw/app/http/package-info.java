/** The HTTP port: see {@link dev.thaw.app.http.HttpServer}. Its caller supplies the routes. */
@NullMarked
package dev.thaw.app.http;

import org.jspecify.annotations.NullMarked;
