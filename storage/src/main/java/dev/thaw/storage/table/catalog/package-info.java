/**
 * Opens Iceberg catalogs and their storage: start at {@code CatalogFactory}. Local files and SQLite
 * survive a power cut, and storage credentials are renewed. The clouds' jars are optional, so their
 * classes are known only by name.
 */
@NullMarked
package dev.thaw.storage.table.catalog;

import org.jspecify.annotations.NullMarked;
