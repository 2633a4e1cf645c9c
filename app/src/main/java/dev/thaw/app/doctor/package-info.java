/**
 * Tries everything that a config needs, and says what to fix. Start at {@link
 * dev.thaw.app.doctor.Doctor}. It creates no table, topic, ledger or schema.
 */
@NullMarked
package dev.thaw.app.doctor;

import org.jspecify.annotations.NullMarked;
