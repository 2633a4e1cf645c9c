/**
 * `thaw demo`: an embedded broker and a small bank. Start at {@link dev.thaw.demo.DemoCommand}.
 * Being a module of its own keeps the broker and DuckDB off the server's class path.
 */
@NullMarked
package dev.thaw.demo;

import org.jspecify.annotations.NullMarked;
