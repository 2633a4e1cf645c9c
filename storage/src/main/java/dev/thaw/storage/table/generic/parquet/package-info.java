/**
 * Reads generic rows from any writer's Parquet: start at {@code ParquetRows}. Iceberg's library
 * decodes the pages. The schemas are matched here, as it misreads unsigned numbers and old lists.
 */
@NullMarked
package dev.thaw.storage.table.generic.parquet;

import org.jspecify.annotations.NullMarked;
