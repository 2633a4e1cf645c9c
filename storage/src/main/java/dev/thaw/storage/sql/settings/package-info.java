/** What the config says about the SQL views. With {@code storage.sql}, this is their API. */
@NullMarked
package dev.thaw.storage.sql.settings;

import org.jspecify.annotations.NullMarked;
