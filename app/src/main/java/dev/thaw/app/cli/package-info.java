/**
 * The commands, which {@link dev.thaw.app.cli.Main} lists. Results go to stdout and logs to stderr.
 * Exit codes: 0 done, 1 failed or found a fault, 2 bad usage or config.
 */
@NullMarked
package dev.thaw.app.cli;

import org.jspecify.annotations.NullMarked;
