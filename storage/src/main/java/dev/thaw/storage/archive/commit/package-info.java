/**
 * Every change to an archive's table goes through here, and is checked against its latest state.
 * That, and not the consumer group, makes archiving exactly once.
 */
@NullMarked
package dev.thaw.storage.archive.commit;

import org.jspecify.annotations.NullMarked;
