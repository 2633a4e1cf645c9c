/**
 * The exceptions that storage's parts share, their text for operators, and throttled logging. Start
 * at {@code ErrorCauses}. It uses nothing else of Thaw.
 */
@NullMarked
package dev.thaw.storage.failure;

import org.jspecify.annotations.NullMarked;
