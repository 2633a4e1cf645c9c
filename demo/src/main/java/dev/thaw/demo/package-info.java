/**
 * `thaw demo`: an embedded broker and a small bank. A module of its own keeps the broker and DuckDB
 * off the server's class path.
 */
@NullMarked
package dev.thaw.demo;

import org.jspecify.annotations.NullMarked;
