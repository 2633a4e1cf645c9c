/**
 * Opens Iceberg catalogs and their storage, with local files and SQLite made safe against a power
 * cut, and storage keys that are renewed. It knows the clouds' classes only by name, since their
 * jars are optional.
 */
@NullMarked
package dev.thaw.storage.table.catalog;

import org.jspecify.annotations.NullMarked;
