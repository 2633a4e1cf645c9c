/** What the config says about replay. With {@code storage.replay}, this is replay's API. */
@NullMarked
package dev.thaw.storage.replay.settings;

import org.jspecify.annotations.NullMarked;
