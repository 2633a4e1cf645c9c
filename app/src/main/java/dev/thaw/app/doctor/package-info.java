/**
 * Tries all that a config needs, and says what to fix. It creates no table, topic, ledger or
 * schema.
 */
@NullMarked
package dev.thaw.app.doctor;

import org.jspecify.annotations.NullMarked;
